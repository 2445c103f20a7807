add_executable(gpu-holder gpu_holder.cpp)
target_link_libraries(gpu-holder PRIVATE gpuqual::hsa)

gpuqual_glob(sources *_test.cpp)
gpuqual_add_tests(host SOURCES ${sources} LIBRARIES test_support runner
                  NEEDS gpu-holder)
