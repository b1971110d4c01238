find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# Not every distribution's ZeroMQ has a CMake package.
find_path(ZEROMQ_INCLUDE_DIR zmq.hpp REQUIRED)
find_library(ZEROMQ_LIBRARY zmq REQUIRED)

swathe_library(hal EXCLUDE "^sensor/aravis/"
               PRIVATE SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${ZEROMQ_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(swathe_hal SYSTEM PRIVATE ${ZEROMQ_INCLUDE_DIR})

add_subdirectory(sensor/aravis)
