# Jetson Thor, on the developer kit's carrier.
compatible: [p3834]
rails: [ina238]  # On the carrier; the three INA3221 rails lie inside it.
zones: [tj-thermal, cpu-thermal, gpu-thermal]

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 20
  core_w: 2  # Added by each busy CPU core.
  gpu_w: 70  # Added by the busy GPU.
