add_executable(source-readings source_readings.cpp)
target_link_libraries(source-readings PRIVATE gpuqual::monitor)

gpuqual_add_tests(monitor LIBRARIES gpuqual::monitor gpuqual::test_support NEEDS source-readings)
