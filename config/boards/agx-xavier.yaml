# Jetson AGX Xavier.
compatible: [p2888, p2972]
rails: [GPU, CPU, SOC, CV, VDDRQ, SYS5V]  # It has no input rail.
zones: [CPU-therm, GPU-therm]

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 6
  core_w: 1.2  # Added by each busy CPU core.
  gpu_w: 16  # Added by the busy GPU.
