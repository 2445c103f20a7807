# The client links no GPU library, so the supervisor may use it.
gpuqual_sources(sources client/*.cpp)
gpuqual_library(gpuqual_monitor_client ${sources})
target_link_libraries(gpuqual_monitor_client PUBLIC gpuqual::core_node)

gpuqual_sources(sources sources/*.cpp)
gpuqual_library(gpuqual_monitor ${sources})
target_link_libraries(gpuqual_monitor PUBLIC gpuqual::monitor_client PRIVATE gpuqual::smi)

add_executable(gpuqual-monitor server/main.cpp)
target_link_libraries(gpuqual-monitor PRIVATE gpuqual::monitor)
