# A new board: its GPU does not start, and it has no date until the autopilot gets a fix.
duration_s: 10
times_from: first_contact
time_limit_s: 300

gpu.fails_to_start: true
clock.unset: 0/300
autopilot:
  gives_date: true
  no_fix: 0/1

expect:
  mapped_share: {at_least: 1}
  events:
    gpu_failed.unavailable: {at_least: 1}
    clock_failed.unset: {at_least: 1}
    clock_good.from_autopilot: {at_least: 1}
