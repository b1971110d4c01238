swathe_tests(pipeline swathe::pipeline)
# It redefines the C library's allocator, which the compiler's own headers declare too.
set_source_files_properties(allocation_counter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
