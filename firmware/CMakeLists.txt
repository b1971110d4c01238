find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(wire)

swathe_library(firmware EXCLUDE "^(wire|swathed)/"
               PUBLIC swathe::pipeline swathe::wire PRIVATE swathe::config spdlog::spdlog)

swathe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/swathed "")
add_executable(swathed ${sources})
swathe_compile_by_folder(swathed)
target_link_libraries(swathed PRIVATE swathe::firmware swathe::config CLI11::CLI11
                                      nlohmann_json::nlohmann_json)
target_compile_options(swathed PRIVATE -O1)
target_compile_definitions(swathed PRIVATE SWATHE_VERSION="${PROJECT_VERSION}")
