# Three captures with the power cut between them, one window for mapping, and three short passes.
# Hours are cut to seconds. It suits a cube of 2,868 lines that has the classes Cloud and Water.
mission: ../missions/satellite-service.yaml
duration_s: 12                # Each capture takes a third of it.

orbit:
  captures_at_s: [3, 12, 21]
  windows: [30/60]
  passes: [44/49, 53/58, 62/67]

power:
  cuts: [9/10, 18/19, 27/28, 50/51]

radio:
  rate_bit_s: 30000000
  delay_ms: 10

expect:
  mapped_share: {at_least: 1}
  blocks: {at_least: 50}
  power_cuts: {at_least: 4}
  events:
    capture.recorded: {at_least: 3}
    capture.failed: {at_most: 0}
    timed_command.missed: {at_most: 0}
