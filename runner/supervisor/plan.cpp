#include "runner/supervisor/plan.hpp"

#include <algorithm>
#include <iterator>

namespace gpuqual {
namespace {

template <class Predicate>
std::vector<CheckSpec> checks_where(const std::vector<CheckSpec>& checks, Predicate predicate) {
  std::vector<CheckSpec> chosen;
  std::copy_if(checks.begin(), checks.end(), std::back_inserter(chosen), predicate);
  return chosen;
}

// What a GPU must have to itself for `check`; those that name the same thing take turns.
std::string part_needed(const CheckSpec& check, const Gpu& gpu, bool alone_on_device) {
  if (check.scope == Scope::kPackage) return gpu.package;
  return alone_on_device ? gpu.device_pci() : std::to_string(gpu.index);
}

// `checks` all have the same scope.
void add_phases(std::vector<Phase>& plan, const std::vector<CheckSpec>& checks,
                const std::vector<Gpu>& gpus, std::optional<Xnack> xnack,
                bool alone_on_device = false) {
  if (checks.empty()) return;
  if (checks.front().scope == Scope::kNode) {
    return plan.push_back({Job{std::nullopt, xnack, checks}});
  }

  const size_t first_phase = plan.size();
  std::map<std::string, size_t> turns_taken;
  for (const Gpu& gpu : gpus) {
    const size_t phase =
        first_phase + turns_taken[part_needed(checks.front(), gpu, alone_on_device)]++;
    if (phase == plan.size()) plan.emplace_back();
    plan[phase].push_back({gpu.index, xnack, checks});
  }
}

// Passive checks read the files of a whole device, so one partition can stand for the others.
std::vector<Gpu> one_of_each_device(const std::vector<Gpu>& gpus) {
  std::vector<Gpu> chosen;
  std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(chosen),
               [&](const Gpu& gpu) { return is_first_listed(gpu, gpus); });
  return chosen;
}

}  // namespace

std::vector<Phase> make_plan(const std::vector<CheckSpec>& checks, const std::vector<Gpu>& gpus,
                             const std::vector<Xnack>& modes) {
  std::vector<Phase> plan;
  if (gpus.empty()) return plan;
  for (const bool of_node : {true, false}) {
    const auto belongs = [&](const CheckSpec& check) {
      return check.is_passive() && (check.scope == Scope::kNode) == of_node;
    };
    add_phases(plan, checks_where(checks, belongs), one_of_each_device(gpus), std::nullopt);
  }

  const bool has_neighbours = one_of_each_device(gpus).size() < gpus.size();
  std::vector<std::optional<Xnack>> passes(modes.begin(), modes.end());
  if (!gpus.front().is_amd()) passes = {std::nullopt};
  for (const std::optional<Xnack> xnack : passes) {
    // A check for one mode is planned in the other only to say that this run leaves it out.
    const std::vector<CheckSpec> active = checks_where(checks, [&](const CheckSpec& check) {
      return !check.is_passive() && (!check.once || xnack == passes.front()) &&
             (passes.size() == 1 || !check.only_xnack || check.only_xnack == xnack);
    });
    const auto shares = [](const CheckSpec& check) { return check.scope == Scope::kGpu; };
    for (const bool in_turns : {false, true}) {
      const auto belongs = [&](const CheckSpec& check) {
        return shares(check) && (check.alone_on_device && has_neighbours) == in_turns;
      };
      add_phases(plan, checks_where(active, belongs), gpus, xnack, in_turns);
    }
    for (const CheckSpec& check : active) {
      if (!shares(check)) add_phases(plan, {check}, gpus, xnack);
    }
  }
  return plan;
}

std::vector<Case> cases_of(const std::vector<Phase>& plan) {
  std::vector<Case> cases;
  for (const Phase& phase : plan) {
    for (const Job& job : phase) {
      for (const CheckSpec& check : job.checks) cases.push_back(job.case_of(check));
    }
  }
  return cases;
}

double expected_run_seconds(const std::vector<CheckSpec>& checks, const std::string& gfx) {
  constexpr double kPassiveStart = 0.1;
  constexpr double kStartWithRuntime = 0.5;
  double seconds = 0;
  for (const Phase& phase : make_plan(checks, {Gpu{.gfx = gfx}}, {Xnack::kOff, Xnack::kOn})) {
    const std::vector<CheckSpec>& in_one_process = phase.front().checks;
    seconds += in_one_process.front().is_passive() ? kPassiveStart : kStartWithRuntime;
    for (const CheckSpec& check : in_one_process) seconds += check.expected_seconds();
  }
  return seconds;
}

}  // namespace gpuqual
