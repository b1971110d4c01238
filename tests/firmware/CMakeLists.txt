swathe_tests(firmware swathe::swathed)
