// Whether a test that has ended passed. That is ctest's rule, except that a test which did not run,
// or not to its end, is no pass.
#pragma once

#include "core/model/result.hpp"
#include "runner/user_tests/gtest_report.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

// What a test framework's own lines in the output show.
struct FrameworkMarks {
  bool gtest_began = false;
  int started = 0;
  int passed = 0;
  int skipped = 0;
  int failed = 0;
  bool found_no_test = false;  // in the words of GoogleTest, Catch2 or ctest
  bool has_disabled = false;

  void take(const std::string& line);
};

struct TestEnding {
  Exit exit;
  std::string output;  // kept only for a test that has patterns
  bool output_is_cut = false;
  FrameworkMarks marks;
  bool left_gtest_early = false;  // its process ended inside RUN_ALL_TESTS()
  std::vector<GtestCase> gtest_cases;
};

// Sets only the status and the message.
Result judge_ending(const UserTest& test, const TestEnding& ending);

}  // namespace gpuqual
