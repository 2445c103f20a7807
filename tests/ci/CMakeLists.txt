gpuqual_add_tests(ci LIBRARIES test_support)
