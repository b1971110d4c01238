# The clock jumps by an hour. Then the GPU faults twice, which leaves the work to the CPU.
duration_s: 10
times_from: first_contact
time_limit_s: 300

clock.steps_at_s: 1
gpu.faults_at_s: [3, 10]

expect:
  mapped_share: {at_least: 1}
  flights: {at_most: 1}
  events:
    clock_degraded.stepped: {at_least: 1}
    restarted: {at_least: 1}
    gpu_failed.safe_mode: {at_least: 1}
