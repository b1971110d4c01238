find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# Not every distribution's ZeroMQ has a CMake package.
find_path(ZEROMQ_INCLUDE_DIR zmq.hpp REQUIRED)
find_library(ZEROMQ_LIBRARY zmq REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

swathe_library(hal EXCLUDE "^sensor/aravis/"
               PRIVATE SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${ZEROMQ_LIBRARY}
                       ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(swathe_hal SYSTEM PRIVATE ${ZEROMQ_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})

add_subdirectory(sensor/aravis)
