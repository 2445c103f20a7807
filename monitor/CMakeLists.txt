# The client links no GPU library, so the supervisor may use it.
gpuqual_sources(sources client/*.cpp)
add_library(monitor_client STATIC ${sources})
target_link_libraries(monitor_client PUBLIC core_node)

gpuqual_sources(sources sources/*.cpp)
add_library(monitor STATIC ${sources})
target_link_libraries(monitor PUBLIC monitor_client PRIVATE gpuqual::smi)

add_executable(gpuqual-monitor server/main.cpp)
target_link_libraries(gpuqual-monitor PRIVATE monitor)
