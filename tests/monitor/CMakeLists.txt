gpuqual_add_tests(monitor LIBRARIES monitor test_support)
