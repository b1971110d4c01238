find_package(PNG REQUIRED)

swathe_tests(ground swathe::ground swathe::firmware PNG::PNG)
add_dependencies(ground_tests swathe)
