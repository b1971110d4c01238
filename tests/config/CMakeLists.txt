swathe_tests(config swathe::config)
target_compile_definitions(config_tests PRIVATE SWATHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
