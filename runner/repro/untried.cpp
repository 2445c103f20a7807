#include "runner/repro/untried.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runner/repro/assessment.hpp"

namespace gpuqual::repro {
namespace {

bool has_run_to_end(const Trial& trial) { return trial.passed() || is_failure(trial.status); }

// The values of these conditions that no trial of their subject has had; or else their mix.
std::vector<std::string> untried_values(const Conditions& untried, const Trials& trials) {
  const auto was_tried = [&](const auto& has_it) {
    return std::ranges::any_of(trials, [&](const Trial& trial) {
      return has_run_to_end(trial) && trial.conditions.check == untried.check &&
             has_it(trial.conditions);
    });
  };
  if (!was_tried([](const Conditions&) { return true; })) return {};
  std::vector<std::string> values;
  for (const Factor factor :
       {Factor::kXnack, Factor::kIdle, Factor::kGpu, Factor::kSdma, Factor::kSerialization}) {
    const std::string value = describe(untried, factor);
    if (was_tried([&](const Conditions& other) { return describe(other, factor) == value; }))
      continue;
    const bool is_gap = factor == Factor::kIdle && untried.idle > 0s;
    values.push_back(is_gap ? fmt::format("{:g} s of idle", untried.idle.count()) : value);
  }
  if (values.empty()) values.push_back("'" + describe(untried) + "'");
  return values;
}

}  // namespace

std::vector<Conditions> untried_conditions(const std::vector<Subject>& subjects,
                                           const Trials& trials) {
  std::vector<Conditions> untried;
  for (const Subject& subject : subjects) {
    for (const Conditions& planned : planned_conditions(subject)) {
      const auto settles_it = [&](const Trial& trial) {
        return trial.conditions == planned && trial.status != Status::kBlocked;
      };
      if (std::ranges::none_of(trials, settles_it)) untried.push_back(planned);
    }
  }
  return untried;
}

std::vector<std::string> name_untried(const std::vector<Subject>& subjects, const Trials& trials) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const Conditions& untried : untried_conditions(subjects, trials)) {
    const std::vector<std::string> values = untried_values(untried, trials);
    if (values.empty() && !untried.check.empty()) add(untried.check);
    for (const std::string& value : values) {
      add(subjects.size() > 1 ? fmt::format("{} with {}", untried.check, value) : value);
    }
  }
  return names;
}

std::optional<Seconds> time_allowed(const Conditions& conditions, const Trials& trials) {
  constexpr double kMargin = 2;
  constexpr Seconds kSlack = 2s;
  std::optional<Seconds> longest;
  for (const Trial& trial : trials) {
    if (!trial.passed() || trial.conditions.check != conditions.check) continue;
    longest = std::max(longest.value_or(0s), trial.took - trial.conditions.idle);
  }
  if (!longest) return std::nullopt;
  return conditions.idle + kMargin * *longest + kSlack;
}

}  // namespace gpuqual::repro
