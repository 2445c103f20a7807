gpuqual_glob(sources *.cpp)
gpuqual_add_tests(reports SOURCES ${sources} LIBRARIES gpuqual::reports gpuqual::test_support)
