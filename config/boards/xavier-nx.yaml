# Jetson Xavier NX.
compatible: [p3668]
rails: [VDD_IN]  # VDD_CPU_GPU_CV and VDD_SOC lie inside it.
zones: [CPU-therm, GPU-therm]

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 3.5
  core_w: 1  # Added by each busy CPU core.
  gpu_w: 8  # Added by the busy GPU.
