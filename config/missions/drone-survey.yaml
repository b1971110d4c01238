# A drone with a telemetry radio. Add the model, the sensor, the endpoint and the keys.
vehicle: drone

sensor:
  line_rate_hz: 60

link:
  rate_bit_s: 56000
  max_packet_bytes: 256
  resend_after_s: 1

tile:
  lines: 16

# The chain that `swathe train --tune` starts from. Short tiles leave no seams in its map.
train:
  components: 16
  reaches: [2, 8]
  embedding: none
  discriminants: 40
  classifier: kernel-ridge
  score_reach: 2
  region_pixels: 0
  prune_tiers: true
