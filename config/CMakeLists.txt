find_package(yaml-cpp REQUIRED)

# The target has had a namespace only since yaml-cpp 0.8.
swathe_library(config PUBLIC swathe::pipeline
               PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

file(GLOB boards CONFIGURE_DEPENDS boards/*.yaml)
swathe_embed(swathe_config boards ${boards})
