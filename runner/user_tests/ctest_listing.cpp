// The tests in ctest's JSON listing, with the properties that decide how they run and are judged.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "runner/user_tests/discovery.hpp"

namespace gpuqual {
namespace {

using CtestTexts = std::vector<std::string>;

std::optional<std::string> value_for_test(const Environment& changes, const std::string& name) {
  if (const auto changed = changes.find(name); changed != changes.end()) return changed->second;
  const char* inherited = getenv(name.c_str());
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

// One entry of ENVIRONMENT_MODIFICATION, NAME=OPERATION:VALUE. False if it is malformed.
bool modify_environment(Environment& changes, const Environment& unmodified,
                        const std::string& entry) {
  const size_t equals = entry.find('=');
  const size_t colon = entry.find(':', equals);
  if (colon == std::string::npos) return false;
  const std::string name = entry.substr(0, equals);
  const std::string operation = entry.substr(equals + 1, colon - equals - 1);
  const std::string value = entry.substr(colon + 1);
  const std::string old = value_for_test(changes, name).value_or("");
  std::map<std::string, std::optional<std::string>> outcomes = {
      {"set", value}, {"unset", std::nullopt}, {"reset", value_for_test(unmodified, name)}};
  for (const auto& [list, separator] :
       {std::pair{"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}}) {
    const char* between = old.empty() ? "" : separator;
    outcomes[fmt::format("{}_append", list)] = fmt::format("{}{}{}", old, between, value);
    outcomes[fmt::format("{}_prepend", list)] = fmt::format("{}{}{}", value, between, old);
  }
  if (!outcomes.contains(operation)) return false;
  changes[name] = outcomes.at(operation);
  return true;
}

void take_ctest_environment(const CtestTexts& settings, const CtestTexts& modifications,
                            UserTest& test) {
  for (const std::string& entry : settings) {
    const size_t equals = entry.find('=');
    test.environment[entry.substr(0, equals)] =
        equals == std::string::npos ? std::nullopt : std::optional(entry.substr(equals + 1));
  }
  const Environment unmodified = test.environment;
  for (const std::string& entry : modifications) {
    if (!modify_environment(test.environment, unmodified, entry))
      test.why_unrunnable = fmt::format("its ENVIRONMENT_MODIFICATION '{}' is malformed", entry);
  }
}

bool asks_for_several_gpus(const Json& groups) {
  int asked = 0;
  for (const Json& group : groups) {
    for (const Json& need : group.at("requirements")) {
      if (need.value(".type", "").find("gpu") != std::string::npos ||
          need.value(".type", "").starts_with("gfx")) {
        ++asked;
      }
    }
  }
  return asked > 1;
}

UserTest read_ctest_entry(const Json& entry) {
  static const std::map<std::string, CtestTexts UserTest::*> kLists = {
      {"PASS_REGULAR_EXPRESSION", &UserTest::pass_patterns},
      {"FAIL_REGULAR_EXPRESSION", &UserTest::fail_patterns},
      {"SKIP_REGULAR_EXPRESSION", &UserTest::skip_patterns},
      {"REQUIRED_FILES", &UserTest::required_files},
      {"RESOURCE_LOCK", &UserTest::locks},
      {"DEPENDS", &UserTest::follows},
      {"FIXTURES_SETUP", &UserTest::sets_up},
      {"FIXTURES_REQUIRED", &UserTest::needs_fixtures},
      {"FIXTURES_CLEANUP", &UserTest::cleans_up}};
  static const std::map<std::string, bool UserTest::*> kFlags = {
      {"DISABLED", &UserTest::is_disabled},
      {"WILL_FAIL", &UserTest::will_fail},
      {"RUN_SERIAL", &UserTest::runs_alone}};

  UserTest test{.name = entry.at("name").get<std::string>()};
  read_field(entry, "command", test.command);
  if (test.command.empty()) test.why_unrunnable = "ctest cannot find its program; is it built?";
  if (!entry.contains("properties")) return test;
  CtestTexts settings;
  CtestTexts modifications;
  for (const Json& property : entry.at("properties")) {
    const auto name = property.at("name").get<std::string>();
    const Json& value = property.at("value");
    if (kLists.contains(name)) value.get_to(test.*kLists.at(name));
    if (kFlags.contains(name)) value.get_to(test.*kFlags.at(name));
    if (name == "WORKING_DIRECTORY") value.get_to(test.folder);
    if (name == "ENVIRONMENT") value.get_to(settings);
    if (name == "ENVIRONMENT_MODIFICATION") value.get_to(modifications);
    if (name == "SKIP_RETURN_CODE") test.skip_code = value.get<int>();
    if (name == "TIMEOUT")  // 0 asks for no limit
      test.time_limit = value.get<double>() > 0 ? Seconds(value.get<double>()) : Seconds::max();
    if (name == "TIMEOUT_AFTER_MATCH") {
      test.limit_after_match = {Seconds(value.at("timeout").get<double>()),
                                value.at("regex").get<CtestTexts>()};
    }
    if ((name == "LABELS" && std::ranges::count(value.get<CtestTexts>(), "all-gpus") > 0) ||
        (name == "RESOURCE_GROUPS" && asks_for_several_gpus(value))) {
      test.needs_all_gpus = true;
    }
  }
  take_ctest_environment(settings, modifications, test);
  return test;
}

}  // namespace

std::vector<UserTest> parse_ctest_listing(const std::string& output) {
  // Warnings may stand on either side.
  const size_t begin = output.starts_with("{\n") ? 0 : output.find("\n{\n");
  const size_t end = output.rfind("\n}");
  const Json listing = begin < end && end != std::string::npos
                           ? parse_bounded(std::string_view(output).substr(begin, end + 2 - begin))
                           : Json();
  if (!listing.is_object() || !listing.contains("tests")) {
    throw std::runtime_error("--ctest: ctest prints no JSON listing, but: " +
                             clipped(first_line(output), 300));
  }
  return list_of<UserTest>(listing.at("tests"), read_ctest_entry);
}

}  // namespace gpuqual
