swathe_optional(MPI ompi-c "several ranks under mpirun")
if(NOT MPI_USED)
  return()
endif()

# Loaded only under mpirun, so that swathe installs and starts without MPI.
add_library(swathe-mpi MODULE mpi_transport.cpp)
target_include_directories(swathe-mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(swathe-mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(swathe-mpi PRIVATE PkgConfig::MPI)
set_target_properties(swathe-mpi PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swathe)
add_dependencies(swathe swathe-mpi)
install(TARGETS swathe-mpi LIBRARY DESTINATION lib/swathe COMPONENT ground)
