# A loose camera cable, a radio that fades behind trees, and a brown-out.
mission: ../missions/drone-survey.yaml
time_limit_s: 300

camera:
  jitter_ms: 5
  burst_share: 0.01
  burst_lines: 8
  drop_share: 0.01
  repeat_share: 0.01
  damage_share: 0.01

radio:
  rate_bit_s: 57600
  delay_ms: 30
  loss_share: 0.05
  repeat_share: 0.02
  damage_share: 0.02
  outages: [2/2.5]
  outage_period_s: 6

power:
  cuts: [1.5/1.6]

expect:
  mapped_share: {at_least: 0.6}
  agreement: {at_least: 0.8}
  messages_missing: {at_most: 0}
  messages_dropped: {at_most: 0}
