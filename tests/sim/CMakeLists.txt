swathe_tests(sim swathe::sim)
