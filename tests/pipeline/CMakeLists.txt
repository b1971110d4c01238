swathe_tests(pipeline swathe::pipeline)
