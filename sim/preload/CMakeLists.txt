# Libraries that `swathe sim` preloads into swathed. Nothing links them.
function(swathe_preload name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  # They are called before a sanitizer's runtime is ready.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swathe)
  add_dependencies(swathe_sim ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib/swathe COMPONENT programs)
endfunction()

swathe_preload(swathe-faults injected_faults.cpp clock_and_disks.cpp gpu_fault.cpp)

swathe_preload(swathe-dead-gpu dead_gpu.cpp)
# The loader then takes it for the driver that CUDA's runtime asks for.
target_link_options(swathe-dead-gpu PRIVATE LINKER:-soname,libcuda.so.1)
