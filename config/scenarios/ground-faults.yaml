# The station loses its archive, and then its folder. After a long outage another one takes over.
duration_s: 20
times_from: first_contact
time_limit_s: 300

station:
  damaged_at_s: 2
  removed_at_s: 4
  replaced_at_s: 12
radio.outages: [7/19]

expect:
  mapped_share: {at_least: 0.8}
  manifests_missing: {at_most: 0}
  events:
    station_degraded.damaged: {at_least: 1}
    station_degraded.removed: {at_least: 1}
    link_failed.down: {at_least: 1}
