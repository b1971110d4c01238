# Jetson Orin Nano and Orin NX.
compatible: [p3767]
rails: [VDD_IN]  # VDD_CPU_GPU_CV and VDD_SOC lie inside it.
zones: [tj-thermal, tj-therm, cpu-thermal, gpu-thermal, CPU-therm, GPU-therm]

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 4.6
  core_w: 0.7  # Added by each busy CPU core.
  gpu_w: 9  # Added by the busy GPU.
