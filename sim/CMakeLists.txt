swathe_library(sim PUBLIC swathe::kernels swathe::hal)
