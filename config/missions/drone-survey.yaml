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
