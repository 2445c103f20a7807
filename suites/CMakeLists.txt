gpuqual_library(suites)
target_link_libraries(suites PUBLIC fixtures)

# Nothing refers to a check, so the linker must be told to keep them. CMake wants a source.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(gpuqual-suites ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(gpuqual-suites PRIVATE -Wl,--whole-archive suites -Wl,--no-whole-archive check)
add_dependencies(gpuqual-suites gpuqual-monitor)
