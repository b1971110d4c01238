# Any other computer. Copy this file to describe your own, and name it in power.board.
compatible:  # Parts of device-tree names that identify it.
rails:       # Labels of the INA3221 rails that add up to its draw, or ina238.
zones: [x86_pkg_temp, cpu-thermal]  # Types of thermal zone. The hottest counts.

# Rough guesses, not measurements. A working meter corrects them within seconds.
model:
  idle_w: 10
  core_w: 5  # Added by each busy CPU core.
  gpu_w: 50  # Added by the busy GPU.
