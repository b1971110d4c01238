# A drone looks for people, clothing and wreckage: things of a few pixels that nobody has labelled.
# Alerts matter most, and must arrive within seconds. The map only shows what surrounds them.
#
#   swathe train terrain.hdr -c search-and-rescue.yaml -o terrain.model
#   swathe sim search.hdr --model terrain.model -c search-and-rescue.yaml -o flight
#
# Keys that are not here keep their values in default.yaml.

vehicle: search

budget:
  latency_ms: 2000            # The map gets coarser before an alert is late. All tiers make alerts.

products:
  alerts: true
  alert_method: knn           # Terrain has several materials, and RX takes it for one.
  alerts_per_minute: 30       # About as many as one person can look at.
  background_lines: 2048      # Short, so that what is ordinary follows the terrain.

# Normalisation only works on values that are 0 in the dark. Unless the cubes are radiance or
# reflectance already, give the camera's dark frame or its level here.
calibration:
  dark:
  dark_level:

train:
  clusters: 8                 # Any earlier flight over like terrain will do, without labels.
  normalisation: brightness   # For the map. Alerts see the spectra as they are.
  repair_bands: true          # A band that fails would otherwise make every pixel an anomaly.
  region_pixels: 64           # The vote keeps the map small. Alerts are found before it.
