# Builds the file EXAMPLE as a user would, against an installation.
cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX)

find_package(swathe REQUIRED)
add_executable(example ${EXAMPLE})
target_link_libraries(example PRIVATE swathe::kernels)
