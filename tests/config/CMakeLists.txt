swathe_tests(config swathe::config)
