swathe_library(test_support PUBLIC swathe::kernels swathe::hal GTest::gtest)
