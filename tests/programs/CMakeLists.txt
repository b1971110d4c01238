find_package(nlohmann_json REQUIRED)

swathe_tests(programs nlohmann_json::nlohmann_json)
add_dependencies(programs_tests swathe swathed)
