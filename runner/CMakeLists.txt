gpuqual_sources(sources *.cpp)
gpuqual_sources(command_line command_line/*.cpp commands/*.cpp)
list(REMOVE_ITEM sources ${command_line})
add_library(runner STATIC ${sources})
target_link_libraries(runner PUBLIC reports diagnosis monitor_client PRIVATE PkgConfig::RE2)
target_compile_definitions(runner PUBLIC GPUQUAL_VERSION="${PROJECT_VERSION}")

add_executable(gpuqual ${command_line})
target_link_libraries(gpuqual PRIVATE runner CLI11::CLI11)
# CLI11 is slow to compile, twice so with optimisation, and runs once.
target_compile_options(gpuqual PRIVATE -O0)
set_target_properties(gpuqual PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
