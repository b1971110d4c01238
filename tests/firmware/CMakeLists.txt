swathe_tests(firmware swathe::firmware)
