find_package(nlohmann_json REQUIRED)

swathe_tests(cluster nlohmann_json::nlohmann_json)
target_sources(cluster_tests PRIVATE ../programs/rig.cpp)
add_dependencies(cluster_tests swathe swathed extended_swathe extended_swathed)
