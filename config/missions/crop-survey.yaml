# A drone maps crops in large fields, on days whose light differs from that of the training flight.
#
#   swathe train field.hdr --labels crops.hdr -c crop-survey.yaml -o crops.model
#   swathe sim another-day.hdr --model crops.model -c crop-survey.yaml -o flight
#
# Keys that are not here keep their values in default.yaml.

vehicle: crop-survey

products:
  indices:
    ndvi: {optional: true}    # A camera without bands near 670 and 800 nm still sends its map.

# Normalisation only works on values that are 0 in the dark. Unless the cubes are radiance or
# reflectance already, give the camera's dark frame or its level here. A true NDVI also needs the
# white frame.
calibration:
  dark:
  dark_level:
  white:

train:
  normalisation: brightness   # Haze and the sun's height then change nothing that scales all bands.
  repair_bands: true          # One band that dies or saturates would otherwise ruin the whole map.

  # The chain that `swathe train --tune` starts from.
  components: 16
  reaches: [2, 8]
  embedding: none
  discriminants: 40
  classifier: kernel-ridge
  score_reach: 2
  region_pixels: 0
  prune_tiers: true
