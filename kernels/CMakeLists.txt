find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

swathe_library(kernels HOT PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# Eigen's own threading would make results depend on the thread count.
target_compile_definitions(swathe_kernels PRIVATE EIGEN_DONT_PARALLELIZE
                                                  SWATHE_WITH_CUDA=$<BOOL:${SWATHE_CUDA}>)
