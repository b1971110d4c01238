swathe_library(sim EXCLUDE "^preload/" PUBLIC swathe::pipeline swathe::config)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/scenarios DESTINATION share/swathe
        COMPONENT programs)

add_subdirectory(preload)
