set(feeders fuzz/parsers.cpp fuzz/system_text.cpp fuzz/damage.cpp ../inventory/made_up_node.cpp)
gpuqual_glob(sources *_test.cpp)
gpuqual_add_tests(robustness SOURCES ${sources} ${feeders}
                  LIBRARIES runner test_support NEEDS stepping-clock)

add_library(stepping-clock MODULE stepping_clock.cpp)
target_link_libraries(stepping-clock PRIVATE ${CMAKE_DL_LIBS})

if(GPUQUAL_FUZZ)
  # These few files build much sooner than all of the runner.
  set(runner_sources options.cpp selection.cpp virtual_node.cpp fleet/slurm.cpp)
  list(TRANSFORM runner_sources PREPEND ${PROJECT_SOURCE_DIR}/runner/)
  add_executable(fuzz-parsers fuzz/main.cpp ${feeders} ${runner_sources})
  target_link_libraries(fuzz-parsers PRIVATE diagnosis host_fixtures PkgConfig::RE2)
  target_compile_definitions(fuzz-parsers PRIVATE GPUQUAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
endif()
