# A Specim FX10 on GigE Vision, with its bands binned by two. Not tried on the camera itself: check
# each value against your unit's sheet. Its wavelengths come from a recording's header, which the
# mission names as camera.header.
#
# Do not add first_sample or first_band: the factory has set the region's corner. Swathe opens the
# shutter and turns the frame rate's switch on by itself.

samples: 1024
bands: 224
orientation: band-rows
pixel_format: Mono12Packed      # Mono12 at this rate would not fit a gigabit link.
features: [BinningVertical=2]
line_rate_hz: 300
exposure_ms: 2.5
field_of_view_deg: 38           # The standard lens.
