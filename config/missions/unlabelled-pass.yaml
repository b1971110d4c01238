# A satellite crosses land that nobody has labelled, and is heard for a few minutes an orbit. It
# sends the map first, then enough spectra for the ground to choose which pixels to ask for.
#
#   swathe train earlier-pass.hdr -c unlabelled-pass.yaml -o land.model
#   swathe sim pass.hdr --model land.model -c unlabelled-pass.yaml -o flight
#   swathe rebuild flight/preview.hdr -o approximate.hdr
#
# Keys that are not here keep their values in default.yaml.

vehicle: satellite

products:
  preview: true               # Under a byte a pixel, for a colour picture and an approximate cube.
  regions: true               # Measured spectra, also of what the codebook never saw.
  region_pixels: 1024

# Normalisation only works on values that are 0 in the dark. Unless the cubes are radiance or
# reflectance already, give the camera's dark frame or its level here.
calibration:
  dark:
  dark_level:

train:
  clusters: 16                # Found once, so that a colour means the same on every pass.
  normalisation: brightness   # The sun's height changes along the orbit.
  repair_bands: true          # Radiation damages detectors.
  unknown: true               # New kinds of land are marked, and not forced into a cluster.
