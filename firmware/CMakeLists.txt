find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(wire)

swathe_library(firmware EXCLUDE "^(wire|swathed)/"
               PUBLIC swathe::pipeline swathe::wire
               PRIVATE swathe::config nlohmann_json::nlohmann_json spdlog::spdlog)

add_subdirectory(swathed)
