gpuqual_library(test_support)
target_link_libraries(test_support PUBLIC runner GTest::gmock)
target_compile_definitions(test_support PRIVATE GPUQUAL_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
add_dependencies(test_support gpuqual gpuqual-suites gpuqual-vnode)
