add_executable(gpu-holder supervisor/gpu_holder.cpp)
target_link_libraries(gpu-holder PRIVATE gpuqual::hsa)
add_executable(copy-and-add)
gpuqual_device_sources(copy-and-add repro/copy_and_add.hip)

gpuqual_add_tests(runner LIBRARIES runner test_support NEEDS gpu-holder copy-and-add gpuqual-manual)
target_compile_definitions(runner-tests PRIVATE
  CMAKE_PROGRAM="${CMAKE_COMMAND}" CTEST_PROGRAM="${CMAKE_CTEST_COMMAND}")
