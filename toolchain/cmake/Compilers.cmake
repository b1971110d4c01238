# Languages, warnings, instruction sets and sanitizers.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "Swathe needs GCC 11 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Ninja would start more compilers than there are cores, whatever the memory.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../lib/count-jobs OUTPUT_VARIABLE jobs
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_property(GLOBAL APPEND PROPERTY JOB_POOLS compilers=${jobs})
set(CMAKE_JOB_POOL_COMPILE compilers)
set(CMAKE_JOB_POOL_LINK compilers)

find_program(SWATHE_CCACHE ccache)
if(SWATHE_CCACHE)
  set(launcher ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
               ${SWATHE_CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${launcher})
endif()

option(SWATHE_WERROR "Treat warnings as errors" OFF)
option(SWATHE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

# Contraction is off on both back ends. Kernels spell out each fused multiply-add, so the CPU and
# the GPU round alike.
set(host_flags -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(SWATHE_CPU_ARCH x86-64-v3 CACHE STRING "Value of -march")
else()
  set(SWATHE_CPU_ARCH armv8.2-a CACHE STRING "Value of -march")
endif()
list(APPEND host_flags -march=${SWATHE_CPU_ARCH})
if(SWATHE_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(SWATHE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND host_flags ${sanitizers} -fno-omit-frame-pointer -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")

find_program(CMAKE_CUDA_COMPILER nvcc HINTS /usr/local/cuda/bin)
if(CMAKE_CUDA_COMPILER)
  set(nvcc_found ON)
else()
  set(nvcc_found OFF)
endif()
option(SWATHE_CUDA "Build the CUDA back end" ${nvcc_found})

if(SWATHE_CUDA)
  if(NOT nvcc_found)
    message(FATAL_ERROR "SWATHE_CUDA is on, but nvcc was not found")
  endif()
  # Older toolkits lack the calls that confine work to some of the multiprocessors.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
  if(nvcc_banner MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.5)
    message(FATAL_ERROR "The CUDA back end needs CUDA 12.5 or later, but ${CMAKE_CUDA_COMPILER} is "
                        "${CMAKE_MATCH_1}. On a Jetson, install JetPack 6.1 or later. To build for "
                        "the CPU alone, add -DSWATHE_CUDA=OFF.")
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Orin, Hopper (with PTX for later cards), and Thor where nvcc knows it.
    set(architectures 87-real 90)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
    if(known MATCHES "compute_110")
      list(APPEND architectures 110-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  # CMake 3.25.1 and older reject CUDA_STANDARD 20, so the flag is passed by hand.
  set(CMAKE_CUDA_STANDARD_DEFAULT "")
  # Uncompressed, the GPU code with its line tables would be most of every program.
  set(cuda_flags -std=c++20 --expt-relaxed-constexpr -fmad=false -lineinfo -Xfatbin=-compress-all
                 -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
  if(SWATHE_WERROR)
    list(APPEND cuda_flags --Werror=all-warnings -Xcompiler=-Werror)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
endif()
