gpuqual_sources(sources *.cpp)
gpuqual_sources(command_line command_line/*.cpp commands/*.cpp)
list(REMOVE_ITEM sources ${command_line})
gpuqual_library(gpuqual_runner ${sources})
target_link_libraries(gpuqual_runner PUBLIC gpuqual::reports gpuqual::diagnosis
                      gpuqual::monitor_client PRIVATE PkgConfig::RE2)
target_compile_definitions(gpuqual_runner PUBLIC GPUQUAL_VERSION="${PROJECT_VERSION}")

add_executable(gpuqual ${command_line})
add_executable(gpuqual::gpuqual ALIAS gpuqual)
target_link_libraries(gpuqual PRIVATE gpuqual::runner CLI11::CLI11)
# CLI11 is slow to compile, twice so with optimisation, and runs once.
target_compile_options(gpuqual PRIVATE -O0)
set_target_properties(gpuqual PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# The linker keeps the first copy of each template. Were that the unoptimised one, all reading of
# JSON would take several times as long, so these libraries come before the program's own code.
target_link_options(gpuqual PRIVATE -Wl,--whole-archive $<TARGET_FILE:gpuqual_core_base>
                    $<TARGET_FILE:gpuqual_core_model> $<TARGET_FILE:gpuqual_core_judge>
                    $<TARGET_FILE:gpuqual_runner> -Wl,--no-whole-archive)
