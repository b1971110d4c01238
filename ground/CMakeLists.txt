find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

swathe_library(ground EXCLUDE "^main\\.cpp$"
               PUBLIC swathe::pipeline swathe::config swathe::sim swathe::wire
               PRIVATE nlohmann_json::nlohmann_json PNG::PNG)

add_executable(swathe main.cpp)
target_link_libraries(swathe PRIVATE swathe::ground CLI11::CLI11)
target_compile_definitions(swathe PRIVATE SWATHE_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
# `swathe sim` starts it.
add_dependencies(swathe swathed)
