add_executable(gpu-holder supervisor/gpu_holder.cpp)
target_link_libraries(gpu-holder PRIVATE gpuqual::hsa)
add_executable(copy-and-add)
gpuqual_device_sources(copy-and-add repro/copy_and_add.hip)

foreach(folder commands ctest fleet manual repro)
  gpuqual_glob(sources ${folder}/*_test.cpp)
  gpuqual_add_tests(${folder} SOURCES ${sources} LIBRARIES gpuqual::runner gpuqual::test_support)
endforeach()
add_dependencies(manual-tests gpuqual-manual)
add_dependencies(repro-tests copy-and-add)
target_compile_definitions(manual-tests PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
target_compile_definitions(ctest-tests PRIVATE CTEST_PROGRAM="${CMAKE_CTEST_COMMAND}")

# The watches depend on the version of ROCm, so they are a program that can be run apart.
set(watches counters_test.cpp sharing_test.cpp)
list(TRANSFORM watches PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/supervisor/)
gpuqual_add_tests(watches SOURCES ${watches} LIBRARIES gpuqual::runner gpuqual::test_support
                  NEEDS gpu-holder)
gpuqual_glob(sources supervisor/*_test.cpp)
list(REMOVE_ITEM sources ${watches})
gpuqual_add_tests(supervisor SOURCES ${sources} LIBRARIES gpuqual::runner gpuqual::test_support)
