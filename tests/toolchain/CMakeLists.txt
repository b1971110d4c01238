find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME Toolchain.layering_check_follows_the_architecture
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layering_test.py)
set_tests_properties(Toolchain.layering_check_follows_the_architecture
                     PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/toolchain/checks)
