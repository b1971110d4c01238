swathe_library(sim PUBLIC swathe::pipeline swathe::config)
