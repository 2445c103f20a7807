gpuqual_library(gpuqual_suites)
target_link_libraries(gpuqual_suites PUBLIC gpuqual::fixtures)

# Nothing refers to a check, so the linker must be told to keep them. CMake wants a source.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(gpuqual-suites ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(gpuqual-suites PRIVATE -Wl,--whole-archive gpuqual::suites
                      -Wl,--no-whole-archive gpuqual::check)
add_dependencies(gpuqual-suites gpuqual-monitor)
