# Takes the place of the released tree's own top file. The released tests then build by their own
# rules, but on the libraries of the installation in TODAY. ONLY may name some of the suites.
cmake_minimum_required(VERSION 3.22)
project(released_tests LANGUAGES CXX)

find_package(swathe REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

set(SWATHE_CUDA OFF CACHE BOOL "The tests have no CUDA source of their own")
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/toolchain/cmake)
include(Compilers)
include(Targets)
include(GoogleTest)
enable_testing()

# The tests look for the programs, their plug-ins and the missions beside themselves.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/share)
foreach(path bin/swathe bin/swathed lib share/swathe)
  file(CREATE_LINK ${TODAY}/${path} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
endforeach()
add_custom_target(swathe)
add_custom_target(swathed)

# For the fake camera of tests/interop.
swathe_optional(ARAVIS aravis-0.8>=0.8.20 "GenICam cameras")

# Of tests/ground, only this folder does without the ground's own headers.
file(CONFIGURE OUTPUT ${PROJECT_SOURCE_DIR}/tests/ground/commands/CMakeLists.txt
     CONTENT "swathe_tests(commands nlohmann_json::nlohmann_json)\n")

# The simulator was never installed, so here it is only support for tests/programs.
add_subdirectory(sim EXCLUDE_FROM_ALL)
add_subdirectory(tests/support EXCLUDE_FROM_ALL)
add_subdirectory(tests/faults)

set(suites kernels hal pipeline config firmware programs cluster interop ground/commands)
if(ONLY)
  string(REPLACE " " ";" suites "${ONLY}")
endif()
foreach(suite ${suites})
  add_subdirectory(tests/${suite})
endforeach()
