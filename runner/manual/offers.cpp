#include <re2/re2.h>

#include <set>

#include "core/base/child.hpp"
#include "core/base/text.hpp"
#include "core/model/check_spec.hpp"
#include "core/profiles/profile.hpp"
#include "runner/manual/manual.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::manual {
namespace {

std::vector<std::string> check_and_suite_names() {
  std::set<std::string> names;
  for (const CheckSpec& check : describe_build().checks) {
    names.insert({check.name, suite_of(check.name)});
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> fault_names() {
  const std::filesystem::path program = gpuqual_program("gpuqual-vnode");
  if (!std::filesystem::exists(program)) return {};  // a build may leave it out
  Child launcher({program, "--list-faults"});
  std::vector<std::string> names;
  while (const auto line = launcher.output().read_line(60s)) {
    std::string name;
    if (RE2::FullMatch(*line, "([a-z][a-z0-9-]*)(?:[:,].*)?", &name)) names.push_back(name);
  }
  return names;
}

}  // namespace

Offer offer_for(const Option& option) {
  if (option.value == "FILE") return {Offer::Kind::kFiles};
  if (option.value == "DIR") return {Offer::Kind::kFolders};
  if (option.value == "NODE")
    return {Offer::Kind::kNodes, texts_of(built_in_profiles(), &Profile::sku)};
  if (option.value == "FAULT") {
    static const std::vector<std::string> kFaults = fault_names();
    return {.words = kFaults};
  }
  if (option.value == "GLOBS") {
    static const std::vector<std::string> kChecks = check_and_suite_names();
    return {.words = kChecks};
  }
  return {.words = option.choices};
}

}  // namespace gpuqual::manual
