# Tests of gpuqual itself. The folders mirror those of the source; system/ runs the built programs.
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_compile_options(-O0)

# gpuqual_add_tests(name [SOURCES file...] [LIBRARIES target...] [NEEDS target...])
# One GoogleTest program; each of its tests becomes a ctest test with the label `name`.
# SOURCES defaults to every *_test.cpp from here down. NEEDS lists the programs that the tests start.
function(gpuqual_add_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;NEEDS" ${ARGN})
  if(NOT ARG_SOURCES)
    gpuqual_sources(ARG_SOURCES *_test.cpp)
  endif()
  add_executable(${name}-tests ${ARG_SOURCES})
  target_link_libraries(${name}-tests PRIVATE GTest::gmock_main ${ARG_LIBRARIES})
  target_compile_definitions(${name}-tests PRIVATE
    GPUQUAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUQUAL_BINARY_DIR="${PROJECT_BINARY_DIR}")
  if(ARG_NEEDS)
    add_dependencies(${name}-tests ${ARG_NEEDS})
  endif()
  gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

gpuqual_glob(lists */CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
