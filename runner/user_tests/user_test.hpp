// One of the user's own tests: a command, with what ctest would know about it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/child.hpp"

namespace gpuqual {

// The name under which `-- COMMAND` runs.
constexpr const char* kCommandTest = "Command";

// A new time limit, which counts from when the output matches.
struct LimitAfterMatch {
  Seconds limit{};
  std::vector<std::string> patterns;
};

struct UserTest {
  std::string name;
  std::vector<std::string> command;
  std::string folder;  // empty: the run's own
  Environment environment;
  std::optional<std::string> gtest_name;  // of the one GoogleTest test that the command must run
  bool is_disabled = false;
  std::optional<std::string> why_unrunnable;

  // The patterns are in CMake's dialect.
  std::vector<std::string> pass_patterns;
  std::vector<std::string> fail_patterns;
  std::vector<std::string> skip_patterns;
  std::optional<int> skip_code;
  bool will_fail = false;
  std::optional<Seconds> time_limit;  // none: it hangs when it is silent for --timeout
  std::optional<LimitAfterMatch> limit_after_match;
  std::vector<std::string> required_files;

  bool runs_alone = false;
  bool needs_all_gpus = false;  // and so runs alone too
  std::vector<std::string> locks;
  std::vector<std::string> follows;  // the names of tests, whether they pass or not
  std::vector<std::string> sets_up;  // the names of fixtures
  std::vector<std::string> needs_fixtures;
  std::vector<std::string> cleans_up;

  bool serves_others() const { return !sets_up.empty() || !cleans_up.empty(); }
};

}  // namespace gpuqual
