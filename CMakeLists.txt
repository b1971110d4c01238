cmake_minimum_required(VERSION 3.22)
project(swathe VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/toolchain/cmake)
include(Compilers)
include(Targets)

# In layer order: a folder includes only from those before it.
set(flying_folders kernels hal pipeline config firmware)
foreach(folder ${flying_folders} sim ground)
  add_subdirectory(${folder})
endforeach()

option(SWATHE_TESTS "Build the tests and benchmarks" ON)
if(SWATHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(Bundle)
include(Notices)
include(Manual)
include(Export)
include(Debian)
