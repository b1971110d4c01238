find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All of the program but main, so that another project can fly its own drivers and stages.
swathe_library(swathed EXCLUDE "^main\\.cpp$"
               PUBLIC swathe::firmware swathe::config PRIVATE nlohmann_json::nlohmann_json)

add_executable(swathed main.cpp)
target_link_libraries(swathed PRIVATE swathe::swathed CLI11::CLI11)
# CLI11 is slow to optimise, and runs once.
target_compile_options(swathed PRIVATE -O1)
target_compile_definitions(swathed PRIVATE SWATHE_VERSION="${PROJECT_VERSION}")
