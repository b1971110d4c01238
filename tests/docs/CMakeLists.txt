# The manual's example, built and run so that it stays true.
add_executable(library_example ${PROJECT_SOURCE_DIR}/docs/example.cpp)
target_link_libraries(library_example PRIVATE swathe::kernels)
add_test(NAME library_example_classifies_its_scene COMMAND library_example)

# Tests fly this one, and `toolchain/test --install` builds it outside the tree too.
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/extension extension)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Docs.every_link_leads_somewhere
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/links_test.py)
