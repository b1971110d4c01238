# A Resonon Pika L on USB3 Vision. Not tried on the camera itself: check each value against your
# unit's sheet, which also gives the corner of its region: add it as first_sample and first_band.

samples: 900
bands: 300
orientation: band-rows
pixel_format: Mono12
features: [BinningVertical=2]
line_rate_hz: 120
exposure_ms: 6
field_of_view_deg: 17.6         # The 17 mm lens.
