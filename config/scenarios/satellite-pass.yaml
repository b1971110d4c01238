# A slow and distant radio, and two resets by radiation. The map must not differ by one pixel.
mission: ../missions/satellite-pass.yaml
time_limit_s: 300

radio:
  rate_bit_s: 9600
  delay_ms: 1000
  loss_share: 0.05
  repeat_share: 0.02
  damage_share: 0.03

power:
  cuts: [0.5/0.6, 2.5/2.7]

expect:
  mapped_share: {at_least: 1}
  agreement: {at_least: 1}
  messages_missing: {at_most: 0}
  power_cuts: {at_least: 2}
  flights: {at_most: 1}
