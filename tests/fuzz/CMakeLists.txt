set(feeders parsers.cpp system_text.cpp damage.cpp)
gpuqual_glob(sources *_test.cpp)
gpuqual_add_tests(fuzz SOURCES ${sources} ${feeders}
                  LIBRARIES gpuqual::runner gpuqual::monitor gpuqual::suites gpuqual::test_support)

if(GPUQUAL_FUZZ)
  add_executable(fuzz-parsers main.cpp ${feeders} ../support/made_up_node.cpp)
  target_link_libraries(fuzz-parsers PRIVATE gpuqual::runner gpuqual::monitor gpuqual::suites)
  target_compile_definitions(fuzz-parsers PRIVATE GPUQUAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
endif()
