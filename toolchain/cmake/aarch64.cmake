# A toolchain file that cross-builds for 64-bit Arm. The environment variable SWATHE_SYSROOT names
# a folder with the target's libraries, such as toolchain/sysroot makes.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

set(SWATHE_SYSROOT "$ENV{SWATHE_SYSROOT}" CACHE PATH "The target's root folder")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SWATHE_SYSROOT)
if(NOT IS_DIRECTORY "${SWATHE_SYSROOT}/usr/lib/aarch64-linux-gnu")
  set(given "${SWATHE_SYSROOT}")
  unset(SWATHE_SYSROOT CACHE)
  message(FATAL_ERROR "SWATHE_SYSROOT is '${given}', which has no usr/lib/aarch64-linux-gnu. "
                      "toolchain/sysroot makes such a folder.")
endif()
set(CMAKE_SYSROOT "${SWATHE_SYSROOT}")

# GCC 11 first, since it is JetPack 6's.
find_program(CMAKE_CXX_COMPILER NAMES aarch64-linux-gnu-g++-11 aarch64-linux-gnu-g++ REQUIRED)
# GCC would remark on every use of a calling convention that changed in its version 10.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR}
    "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig")

# Emulating Orin's generation of core, and no later one, makes a newer instruction an error.
find_program(SWATHE_QEMU NAMES qemu-aarch64 qemu-aarch64-static)
if(SWATHE_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${SWATHE_QEMU}" -cpu cortex-a76 -L "${CMAKE_SYSROOT}")
endif()
