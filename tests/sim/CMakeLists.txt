swathe_tests(sim swathe::sim swathe::firmware)
