gpuqual_add_tests(monitor LIBRARIES gpuqual::monitor gpuqual::test_support)
