#include "runner/user_tests/power_switches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/node/power/settings.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/power_restore.hpp"

namespace gpuqual {

struct PowerSwitches::Package {
  int gpu = 0;
  std::optional<PowerControls> original;
  std::deque<PowerSettings> settings;  // the first is the next to try, or the one in force
  bool is_altered = false;
  bool was_accepted = false;  // the first of `settings`
  bool is_wanted = true;
  bool is_unanswered = false;
  Clock::time_point asked;
  int changes = 0;
  std::string problem = "the driver does not answer";
  std::optional<NotRun> obstacle;

  void take_controls(const PowerControls& controls, Switch setting) {
    if (controls.settings == PowerSettings()) return give_up("it shows no power settings");
    original = controls;
    const std::vector<Control> kinds =
        setting == Switch::kClock
            ? std::vector{Control::kEngineClock, Control::kDeterminism}
            : std::vector{setting == Switch::kCap ? Control::kCap : Control::kLevel};
    for (const Control kind : kinds) {
      for (const PowerSettings& each : settings_to_try(kind, controls)) settings.push_back(each);
    }
    if (const auto reason = controls.why_clocks_must_stay(); reason && setting != Switch::kCap) {
      obstacle = NotRun{Status::kBlocked, *reason};
    } else if (settings.empty()) {
      obstacle = NotRun{Status::kSkip, "this GPU lacks the control, or it is as low as it goes"};
    }
  }

  void take_change(const PowerChange& change) {
    if (!change.read_back && (is_altered || !change.refused)) return give_up(change.problem);
    // A refusal can leave half a change, so that is undone too, but does not count.
    if (!is_altered) was_accepted = change.read_back.has_value();
    if (was_accepted) {
      ++changes;
      is_wanted = false;
    }
    is_altered = !is_altered;
    if (is_altered) return;
    if (was_accepted) settings.push_back(settings.front());
    settings.pop_front();
    if (settings.empty()) obstacle = NotRun{Status::kSkip, "this GPU refuses every such change"};
  }

  // For now only: a suspended GPU takes no change until a test has woken it.
  void give_up(const std::string& why) {
    problem = why;
    is_wanted = false;
  }
};

void excuse_speed(Result& result, std::vector<Finding>& findings) {
  for (Measurement& figure : result.measurements)
    figure = {.name = figure.name, .value = figure.value, .unit = figure.unit};
  const auto is_of_speed = [](const Finding& each) { return each.category == Category::kSpeed; };
  if (std::erase_if(findings, is_of_speed) == 0 || !findings.empty()) return;
  if (result.status != Status::kFail && result.status != Status::kWarn) return;
  result.status = Status::kPass;
  result.message.clear();
}

PowerSwitches::PowerSwitches(Switch setting, RunContext& context)
    : setting_(setting), context_(context) {
  for (const Gpu& gpu : context.gpus) {
    if (packages_.contains(gpu.package)) continue;
    Package& package = *(packages_[gpu.package] = std::make_shared<Package>());
    package.gpu = gpu.index;
    std::vector<Gpu> sharing = context.node.gpus;
    std::erase_if(sharing, [&](const Gpu& other) { return other.package != gpu.package; });
    if (!gpu.is_amd()) {
      package.obstacle = NotRun{Status::kSkip, "only AMD GPUs have their power controlled"};
    } else if (const auto reason = context.busy.why_left_alone(sharing)) {
      package.obstacle = NotRun{Status::kBlocked, *reason};
    }
  }
  context.switches = this;
}

PowerSwitches::~PowerSwitches() {
  context_.switches = nullptr;
  try {
    CheckSpec of_package;
    of_package.scope = Scope::kPackage;
    Phase phase;
    for (const auto& [name, package] : packages_) phase.push_back({package->gpu, {}, {of_package}});
    restore_after(phase, context_);
  } catch (const std::exception& error) {
    interrupt(
        fmt::format("run `gpuqual restore` to put the power settings back: {}", error.what()));
  }
}

void PowerSwitches::advance() {
  // Long enough for clock and voltage to settle.
  constexpr Seconds kTimeAtEach = 100ms;
  for (const auto& [name, package] : packages_) {
    if (package->obstacle || package->is_unanswered) continue;
    if (!package->is_wanted && since(package->asked) < kTimeAtEach) continue;
    package->is_unanswered = true;
    package->asked = Clock::now();
    if (package->original) {
      change(package);
    } else {
      take_control(package);
    }
  }
}

void PowerSwitches::take_control(const std::shared_ptr<Package>& package) {
  context_.monitor.post(package->gpu, request::TakePower(),
                        [package, setting = setting_](const Answer<PowerControls>& answer) {
                          package->is_unanswered = false;
                          if (!answer.value) return package->give_up(answer.error);
                          package->take_controls(*answer.value, setting);
                        });
}

void PowerSwitches::change(const std::shared_ptr<Package>& package) {
  const PowerSettings& next = package->settings.front();
  const request::SetPower set{.wanted =
                                  package->is_altered ? package->original->undoing(next) : next};
  context_.monitor.post(package->gpu, set, [package](const Answer<PowerChange>& answer) {
    package->is_unanswered = false;
    if (!answer.value) return package->give_up(answer.error);
    package->take_change(*answer.value);
  });
}

std::vector<PowerSwitches::Package*> PowerSwitches::packages_of(
    const std::vector<int>& gpus) const {
  std::vector<Package*> packages;
  for (const int gpu : gpus) {
    Package* package = packages_.at(context_.gpu(gpu).package).get();
    if (std::ranges::count(packages, package) == 0) packages.push_back(package);
  }
  return packages;
}

int PowerSwitches::begin_test(const std::vector<int>& gpus) {
  int mark = 0;
  for (Package* package : packages_of(gpus)) {
    package->is_wanted = true;
    mark += package->changes;
  }
  advance();
  return mark;
}

bool PowerSwitches::is_settled(const std::vector<int>& gpus) const {
  return std::ranges::all_of(packages_of(gpus), [](const Package* package) {
    return package->obstacle || !package->is_wanted ||
           (package->is_unanswered && since(package->asked) > kMonitorPatience);
  });
}

std::optional<NotRun> PowerSwitches::obstacle(const std::vector<int>& gpus) const {
  for (const Package* package : packages_of(gpus)) {
    if (package->obstacle) return package->obstacle;
  }
  return std::nullopt;
}

void PowerSwitches::end_test(const std::vector<int>& gpus, int mark, Result& result) const {
  const std::vector<Package*> packages = packages_of(gpus);
  int changes = -mark;
  for (const Package* package : packages) changes += package->changes;
  result.notes["power changes"] = std::to_string(changes);
  if (changes > 0 || result.status != Status::kPass) return;
  const NotRun why = obstacle(gpus).value_or(
      NotRun{Status::kBlocked, fmt::format("it passed, but its GPU's {} could not be changed: {}",
                                           to_string(setting_), packages.front()->problem)});
  result.worsen(why.status, why.reason);
}

}  // namespace gpuqual
