# Jetson AGX Orin.
compatible: [p3701]
rails: [VDD_GPU_SOC, VDD_CPU_CV, VIN_SYS_5V0]  # VDDQ_VDD2_1V8AO lies inside the last.
zones: [tj-thermal, tj-therm, cpu-thermal, gpu-thermal, CPU-therm, GPU-therm]

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 9
  core_w: 1.2  # Added by each busy CPU core.
  gpu_w: 30  # Added by the busy GPU.
