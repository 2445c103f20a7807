#include "runner/user_tests/test_outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "runner/user_tests/cmake_pattern.hpp"

namespace gpuqual {
namespace {

using GtestOutcome = GtestCase::Outcome;

Result ended_as(Status status, std::string message) { return {{}, status, std::move(message)}; }

const GtestCase* first_gtest_case(const std::vector<GtestCase>& cases, GtestOutcome outcome) {
  const auto found = std::ranges::find(cases, outcome, &GtestCase::outcome);
  return found == cases.end() ? nullptr : &*found;
}

std::string gtest_failure_text(const GtestCase& failed, const UserTest& test) {
  constexpr size_t kLongest = 2000;
  const std::string place = first_line(failed.message);
  const std::string rest = trimmed(failed.message.substr(place.size()));
  return fmt::format("{}{}{}{}", failed.name == test.name ? "" : failed.name + " failed: ",
                     std::filesystem::path(place).filename().string(), rest.empty() ? "" : ": ",
                     clipped(rest, kLongest));
}

Result judge_as_ctest(const UserTest& test, const TestEnding& ending) {
  const Exit& exit = ending.exit;
  if (exit.signal != 0) return ended_as(Status::kCrash, "it " + exit.describe());
  if (const auto match = first_cmake_match(test.skip_patterns, ending.output))
    return ended_as(Status::kSkip, fmt::format("its output matches '{}'", *match));
  if (test.skip_code == exit.code)
    return ended_as(Status::kSkip, fmt::format("it {}, its code to skip", exit.describe()));

  std::optional<std::string> failure;
  if (const auto match = first_cmake_match(test.fail_patterns, ending.output)) {
    failure = fmt::format("its output matches '{}', which it must not", *match);
  } else if (!test.pass_patterns.empty()) {
    if (!first_cmake_match(test.pass_patterns, ending.output))
      failure = fmt::format("its output does not match '{}'", join(test.pass_patterns, "' or '"));
  } else if (exit.code != 0) {
    const GtestCase* failed = first_gtest_case(ending.gtest_cases, GtestOutcome::kFailed);
    failure = failed != nullptr ? gtest_failure_text(*failed, test) : "it " + exit.describe();
  }
  if (failure.has_value() == test.will_fail) return {};
  return ended_as(Status::kFail,
                  failure.value_or("it passed, but WILL_FAIL says that it must not"));
}

// For a test that ctest would pass.
Result judge_what_ran(const UserTest& test, const TestEnding& ending) {
  const FrameworkMarks& marks = ending.marks;
  std::vector<GtestCase> cases = ending.gtest_cases;
  if (test.gtest_name)
    std::erase_if(cases, [&](const GtestCase& each) { return each.name != test.gtest_name; });
  const auto has = [&](GtestOutcome outcome) { return first_gtest_case(cases, outcome); };

  if (ending.left_gtest_early || (cases.empty() && test.gtest_name &&
                                  marks.started > marks.passed + marks.skipped + marks.failed)) {
    return ended_as(Status::kFail, "it exited with status 0 in the middle of a test");
  }
  if (const GtestCase* failed = has(GtestOutcome::kFailed))
    return ended_as(Status::kFail, gtest_failure_text(*failed, test));
  if (cases.empty() && test.gtest_name && marks.failed > 0)
    return ended_as(Status::kFail, "it failed, though its program exited with status 0");
  if (has(GtestOutcome::kListed) != nullptr) return {};

  // Until version 1.15, the tests that an environment's set-up skips are reported as passed.
  if (marks.gtest_began && marks.started == 0 && has(GtestOutcome::kPassed) != nullptr)
    return ended_as(Status::kSkip, "its program's set-up skipped every test");
  if (has(GtestOutcome::kPassed) != nullptr || (cases.empty() && marks.passed > 0)) return {};
  if (const GtestCase* skipped = has(GtestOutcome::kSkipped);
      skipped != nullptr || marks.skipped > 0) {
    const bool has_reason = skipped != nullptr && !skipped->message.empty();
    return ended_as(Status::kSkip,
                    has_reason ? clipped(skipped->message, 500) : "it skipped itself");
  }
  if (marks.has_disabled) return ended_as(Status::kSkip, "it is disabled");
  if (test.gtest_name || marks.found_no_test || !cases.empty())
    return ended_as(Status::kBlocked, "it exited with status 0 without running any test");
  return {};
}

}  // namespace

// The marks may be in colour, and need not begin a line.
void FrameworkMarks::take(const std::string& line) {
  const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
  gtest_began = gtest_began || has("Global test environment set-up.");
  started += has("[ RUN      ]") ? 1 : 0;
  passed += has("[       OK ]") ? 1 : 0;
  skipped += has("[  SKIPPED ]") ? 1 : 0;
  failed += has("[  FAILED  ]") ? 1 : 0;
  has_disabled = has_disabled || (has("YOU HAVE ") && has(" DISABLED TEST"));
  found_no_test = found_no_test || (has("[==========]") && has("0 tests from 0 test")) ||
                  line == "No tests ran" || line == "No tests were found!!!";
}

Result judge_ending(const UserTest& test, const TestEnding& ending) {
  Result result = judge_as_ctest(test, ending);
  if (ending.output_is_cut && result.status <= Status::kFail && test.skip_code != ending.exit.code)
    return ended_as(Status::kBlocked, "it printed too much for its patterns to be judged");
  // Such a test states for itself what a pass looks like.
  if (result.status != Status::kPass || test.will_fail || !test.pass_patterns.empty())
    return result;
  return judge_what_ran(test, ending);
}

}  // namespace gpuqual
