# A satellite that sees its station for a part of each orbit, which is cut here to seconds.
vehicle: satellite

sensor:
  line_rate_hz: 60

link:
  rate_bit_s: 9600
  contacts: [1/9]
  contact_period_s: 10
  resend_after_s: 3

budget:
  tier: 0
