# A project of its own, which flies its own camera, stages and product on an installed Swathe.
cmake_minimum_required(VERSION 3.22)
project(survey LANGUAGES CXX)

if(NOT TARGET swathe::swathed)
  find_package(swathe REQUIRED)
endif()

add_executable(survey main.cpp)
target_link_libraries(survey PRIVATE swathe::swathed)
