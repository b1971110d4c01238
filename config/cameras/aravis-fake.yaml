# The test pattern built into Aravis, for trying a mission with no camera.
# Set sensor.genicam to fake.

samples: 256
bands: 32
orientation: band-rows
pixel_format: Mono16
wavelengths_nm: [400, 1000]
line_rate_hz: 100
exposure_ms: 5
field_of_view_deg: 30
