find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

swathe_tests(programs swathe::pipeline swathe::sim swathe::wire nlohmann_json::nlohmann_json
             PkgConfig::HTTPLIB)
add_dependencies(programs_tests swathe swathed faulty_swathed survey)

# The manual's subscriber runs on the distribution's Python, from beside the test program.
find_package(Protobuf REQUIRED)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/share/subscriber/wire_pb2.py
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/subscriber
  COMMAND ${CMAKE_COMMAND} -E copy docs/subscriber.py docs/ground.md
          ${PROJECT_BINARY_DIR}/share/subscriber
  COMMAND protobuf::protoc --python_out=${PROJECT_BINARY_DIR}/share/subscriber -I firmware/wire
          firmware/wire/wire.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/firmware/wire/wire.proto ${PROJECT_SOURCE_DIR}/docs/subscriber.py
          ${PROJECT_SOURCE_DIR}/docs/ground.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
target_sources(programs_tests PRIVATE ${PROJECT_BINARY_DIR}/share/subscriber/wire_pb2.py)
