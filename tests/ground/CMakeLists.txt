swathe_tests(ground swathe::ground)
