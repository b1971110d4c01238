swathe_tests(kernels swathe::kernels)
