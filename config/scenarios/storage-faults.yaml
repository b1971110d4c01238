# Both disks fill. Then the storage is removed, the outbox is damaged, and the disk hangs.
mission: ../missions/drone-survey.yaml
duration_s: 22
times_from: first_contact
time_limit_s: 300

recording.full: 1/300
disk:
  full: 1/3
  removed_at_s: 4
  outbox_damaged_at_s: 8
  slow: 12/16

expect:
  mapped_share: {at_least: 1}
  flights: {at_most: 1}
  events:
    recording_failed.stopped: {at_least: 1}
    disk_degraded.low_space: {at_least: 1}
    disk_degraded.removed: {at_least: 1}
    disk_degraded.damaged: {at_least: 1}
    disk_degraded.slow: {at_least: 1}
