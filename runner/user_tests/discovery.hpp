// Finds the tests of a program or of a CMake build tree, without running any of them.
#pragma once

#include <filesystem>

#include "core/model/check_spec.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

// A plain GoogleTest program has tests, and one built with gpuqual::check has checks.
struct SuiteContents {
  std::vector<UserTest> tests;
  std::vector<CheckSpec> checks;
};

// These throw std::runtime_error, naming the cause, if they find no test.
SuiteContents discover_suite(const std::string& program);
std::vector<UserTest> discover_ctest(const std::string& folder);

// What ctest gives the build's tests that have no TIMEOUT. Its listing leaves that out.
std::optional<Seconds> time_limit_of_build(const std::filesystem::path& folder);

// Throws std::invalid_argument if there is no such program.
UserTest test_of_command(const std::vector<std::string>& command);

// From what `--gtest_list_tests` and `ctest --show-only=json-v1` print.
std::vector<UserTest> parse_gtest_listing(const std::string& output, const std::string& program);
std::vector<UserTest> parse_ctest_listing(const std::string& output);

// Removes the GTEST_ variables, which were set for some other program and would change what runs.
Environment without_gtest_settings();

}  // namespace gpuqual
