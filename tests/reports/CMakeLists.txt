gpuqual_glob(sources *.cpp)
gpuqual_add_tests(reports SOURCES ${sources} LIBRARIES reports test_support)
