swathe_library(test_support PUBLIC swathe::kernels GTest::gtest)
