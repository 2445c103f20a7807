gpuqual_sources(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/suites/main\\.cpp$")
add_library(suites STATIC ${sources})
target_link_libraries(suites PUBLIC fixtures)

# Nothing refers to a check, so the linker must be told to keep them.
add_executable(gpuqual-suites main.cpp)
target_link_libraries(gpuqual-suites PRIVATE -Wl,--whole-archive suites -Wl,--no-whole-archive)
add_dependencies(gpuqual-suites gpuqual-monitor)
