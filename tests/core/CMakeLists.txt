gpuqual_add_tests(core LIBRARIES runner test_support)
