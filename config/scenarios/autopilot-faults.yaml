# A slow and particular autopilot that loses its fix, reboots, falls silent and reports a gimbal.
duration_s: 21
times_from: first_contact
time_limit_s: 300

autopilot:
  waits_for_heartbeat: true
  most_rate_hz: 40
  clock_rate: 0.95
  no_fix: 2/5
  reboots_at_s: 6
  silent: 10/15
  gimbal: 15/21

expect:
  mapped_share: {at_least: 1}
  events:
    autopilot_failed.no_attitude: {at_most: 0}
    autopilot_degraded.clock_rate: {at_least: 1}
    fix_failed.no_fix: {at_least: 1}
    fix_good: {at_least: 1}
    autopilot_degraded.rebooted: {at_least: 1}
    autopilot_failed.silent: {at_least: 1}
    autopilot_failed.gimbal_unassigned: {at_least: 1}
