#include "runner/user_tests/discovery.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {
namespace {

struct Listing {
  std::string output;
  Exit exit;

  bool succeeded() const { return exit.signal == 0 && exit.code == 0; }
  std::string last_words() const {
    const std::vector<std::string> lines = split(output, "\n");
    return lines.empty() ? "" : "; its last line: " + clipped(lines.back(), 300);
  }
};

Listing ask_for_listing(const std::vector<std::string>& command, const Environment& environment) {
  // ctest may have to ask many programs in turn.
  constexpr Seconds kPatience = 120s;
  constexpr size_t kLargestListing = 1 << 30;
  Child child(command, environment);
  std::string output;
  for (WatchedTime waited; waited.elapsed() < kPatience && output.size() < kLargestListing;) {
    if (const auto reason = interruption()) throw std::runtime_error(*reason);
    const std::optional<Exit> exit = child.wait(child.output().ended() ? 20ms : 0ms);
    while (output.size() < kLargestListing) {
      const auto line = child.output().read_line();
      if (!line) break;
      output += *line;
      output += '\n';
    }
    if (exit) return {std::move(output), *exit};
    if (!child.output().ended()) LineStream::wait_for_any(std::array{&child.output()}, 50ms);
  }
  throw std::runtime_error(fmt::format("`{}` does not come to an end", shell_command(command)));
}

std::vector<CheckSpec> described_checks(const std::string& output) {
  for (const std::string& line : split(output, "\n")) {
    if (!line.starts_with('{')) continue;
    const Json json = parse_bounded(line);
    if (json.is_object() && json.contains("gpu_targets") && json.contains("checks"))
      return json.get<BuildDescription>().checks;
  }
  return {};
}

bool is_runnable_file(const std::filesystem::path& file) {
  std::error_code ignored;
  return is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

// A filter has no way to quote its separators.
std::string gtest_filter_for(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return letter == '-' || letter == ':' || letter == '*'; }, '?');
  return "--gtest_filter=" + name;
}

}  // namespace

Environment without_gtest_settings() {
  Environment changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("GTEST_")) changes[text.substr(0, text.find('='))] = std::nullopt;
  }
  return changes;
}

std::vector<UserTest> parse_gtest_listing(const std::string& output, const std::string& program) {
  const Environment environment = without_gtest_settings();
  std::vector<UserTest> tests;
  std::string suite;
  for (const std::string& line : split(output, "\r\n")) {
    const std::string word = trimmed(line.substr(0, line.find("  # ")));
    if (!line.starts_with("  ")) {
      // Anything else is the program's own talk, such as a banner.
      suite = word.ends_with('.') && word.find(' ') == std::string::npos ? word : "";
      continue;
    }
    if (suite.empty() || word.empty() || line[2] == ' ') continue;
    const std::string name = suite + word;
    const auto is_disabled = [](const std::string& part) { return part.starts_with("DISABLED_"); };
    tests.push_back({.name = name,
                     .command = {program, gtest_filter_for(name)},
                     .environment = environment,
                     .gtest_name = name,
                     .is_disabled = std::ranges::any_of(split(name, "./"), is_disabled)});
  }
  return tests;
}

SuiteContents discover_suite(const std::string& program) {
  // With the first flag, a program that does not know the second still runs no test.
  Listing listing =
      ask_for_listing({program, "--gtest_list_tests", "--describe"}, without_gtest_settings());
  SuiteContents contents{.checks = described_checks(listing.output)};
  if (listing.succeeded() && !contents.checks.empty()) return contents;

  if (listing.succeeded()) contents.tests = parse_gtest_listing(listing.output, program);
  if (contents.tests.empty()) {
    listing = ask_for_listing({program, "--gtest_list_tests"}, without_gtest_settings());
    if (listing.succeeded()) contents.tests = parse_gtest_listing(listing.output, program);
  }
  if (!contents.tests.empty()) return {.tests = std::move(contents.tests)};
  throw std::runtime_error(fmt::format(
      "--suite: `{} --gtest_list_tests` {}{}. Give any program but a GoogleTest one after --",
      shell_command({program}), listing.succeeded() ? "lists no test" : listing.exit.describe(),
      listing.last_words()));
}

std::vector<UserTest> discover_ctest(const std::string& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::path(folder) / "CTestTestfile.cmake", ignored)) {
    throw std::runtime_error(fmt::format(
        "--ctest: {} has no CTestTestfile.cmake; name the build folder of a project with tests",
        folder));
  }
  const Listing listing =
      ask_for_listing({"ctest", "--test-dir", folder, "--show-only=json-v1"}, {});
  if (!listing.succeeded()) {
    throw std::runtime_error(fmt::format("--ctest: ctest cannot list the tests of {}: it {}{}",
                                         folder, listing.exit.describe(), listing.last_words()));
  }
  std::vector<UserTest> tests = parse_ctest_listing(listing.output);
  if (tests.empty()) throw std::runtime_error("--ctest: ctest finds no test in " + folder);
  return tests;
}

std::optional<Seconds> time_limit_of_build(const std::filesystem::path& folder) {
  constexpr std::string_view kKey = "TimeOut:";
  std::ifstream settings(folder / "CTestConfiguration.ini");
  if (!settings.is_open()) settings.open(folder / "DartConfiguration.tcl");
  double limit = 0;
  for (std::string line; std::getline(settings, line);) {
    if (line.starts_with(kKey)) limit = std::strtod(line.c_str() + kKey.size(), nullptr);
  }
  return limit > 0 ? std::optional(Seconds(limit)) : std::nullopt;
}

UserTest test_of_command(const std::vector<std::string>& command) {
  const std::string& program = command.at(0);
  const char* path = getenv("PATH");
  const auto has_it = [&](const std::filesystem::path& folder) {
    return is_runnable_file(folder / program);
  };
  const bool is_there =
      program.find('/') != std::string::npos
          ? is_runnable_file(program)
          : std::ranges::any_of(split(path != nullptr ? path : "/bin:/usr/bin", ":"), has_it);
  if (!is_there) {
    throw std::invalid_argument(
        fmt::format("the command after -- cannot be started: there is no program '{}'", program));
  }
  return {.name = kCommandTest, .command = command};
}

}  // namespace gpuqual
