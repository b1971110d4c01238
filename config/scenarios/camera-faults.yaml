# A camera that stalls, restarts, changes its frames, is overexposed and then falls silent.
duration_s: 18
time_limit_s: 300

camera:
  stall_at_line: 1
  stall_s: 0.3
  old_frame_at_s: 1
  restarts_at_s: 3
  resized: 8/8.5
  overexposed: 9/12
  silent: 12/17

expect:
  mapped_share: {at_least: 0.6}
  events:
    camera_degraded.old_frames: {at_least: 1}
    camera_degraded.restarted: {at_least: 1}
    camera_degraded.refused_frames: {at_least: 1}
    exposure_degraded.overexposed: {at_least: 1}
    camera_failed.silent: {at_least: 1}
