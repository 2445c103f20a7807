gpuqual_add_tests(core LIBRARIES gpuqual::runner gpuqual::test_support)
