find_package(nlohmann_json REQUIRED)

swathe_library(test_support PUBLIC swathe::kernels swathe::hal GTest::gtest
                            PRIVATE nlohmann_json::nlohmann_json)
