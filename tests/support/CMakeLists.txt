gpuqual_library(gpuqual_test_support)
target_link_libraries(gpuqual_test_support PUBLIC gpuqual::runner GTest::gmock)
target_compile_definitions(gpuqual_test_support PRIVATE GPUQUAL_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
add_dependencies(gpuqual_test_support gpuqual gpuqual-suites gpuqual-vnode)
