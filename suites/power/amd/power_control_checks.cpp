// Verified kernels while power settings are switched under them.

#include <set>
#include <thread>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/node/power/settings.hpp"
#include "fixtures/check/check.hpp"
#include "suites/power/clock_watch.hpp"

namespace gpuqual {
namespace {

// Long enough for clock and voltage to settle.
constexpr Seconds kTimeAtEachSetting = 100ms;

class PowerSwitcher {
 public:
  PowerSwitcher(Check& check, PowerControls original)
      : check_(check), original_(std::move(original)), load_(check) {}

  void run(const std::vector<PowerSettings>& settings) {
    // The work runs once first, so that a GPU that is always wrong is not blamed on its switches.
    if (!check_.verify(
            "the load", [&] { return load_.run_while([] { return false; }); }, kind::kWrongResult))
      return;

    for (int round = 0; round < check_.by_budget(3, 1); ++round) {
      for (const PowerSettings& wanted : settings) {
        if (!refused_.contains(describe(wanted)) && !visit(wanted)) return;
      }
    }
    const std::string refused = join({refused_.begin(), refused_.end()}, "; ");
    if (accepted_.empty()) check_.skip("this GPU refuses " + refused);
    check_.note("accepted", join({accepted_.begin(), accepted_.end()}, "; "));
    if (!refused.empty()) check_.note("refused", refused);
  }

 private:
  // False if the results were wrong.
  bool visit(const PowerSettings& wanted) {
    const std::string what =
        fmt::format("the load while switching to {} and back", describe(wanted));
    check_.step(what);

    const Comparison results = load_.run_during([&] {
      if (const auto now = switch_to(wanted, !accepted_.contains(describe(wanted)))) {
        accepted_.insert(describe(wanted));
        confirm_clock(wanted, *now);
      } else {
        refused_.insert(describe(wanted));
      }
      switch_to(original_.undoing(wanted), false);  // a refusal can leave half a change
    });
    return check_.expect(what, results, kind::kClockSwitchCorruption);
  }

  // Returns the controls as read back, if the change was made.
  std::optional<PowerControls> switch_to(const PowerSettings& wanted, bool may_refuse) {
    const PowerChange change =
        check_.monitor().call(check_.gpu().index, request::SetPower{.wanted = wanted});
    if (may_refuse && change.refused) return std::nullopt;
    if (!change.read_back) {
      check_.fail(fmt::format("cannot set {}: {}", describe(wanted), change.problem));
      throw Check::Stop();
    }
    const PowerControls& now = *change.read_back;
    check_.expect(now.show(wanted), fmt::format("the driver accepted {}, but shows {}",
                                                describe(wanted), describe(now.settings)));
    std::this_thread::sleep_for(kTimeAtEachSetting);
    return now;
  }

  // Only warns: the node is usable, and firmware treats limits as soft.
  void confirm_clock(const PowerSettings& wanted, const PowerControls& now) {
    constexpr Seconds kPatience = 2s;
    constexpr double kOvershoot = 1.05;
    std::optional<int> limit = wanted.clock_limit_mhz;
    if (wanted.level == kLowLevel && !now.engine_mhz.empty()) limit = now.engine_mhz.front();
    if (!limit) return;
    double mhz = 0;
    const auto obeyed = await_sample(check_, kPatience, [&](const Sample& sample) {
      mhz = sample.sensor(sensor::kEngineClock).value_or(0);
      return mhz <= kOvershoot * *limit;
    });
    check_.warn_unless(obeyed.has_value(),
                       fmt::format("{:g} s after setting {}, the engine clock was still {:.0f} MHz",
                                   kPatience.count(), describe(wanted), mhz));
  }

  Check& check_;
  const PowerControls original_;
  SteadyLoad load_;
  std::set<std::string> accepted_;
  std::set<std::string> refused_;
};

void switch_taken_power(Check& check, Control control, const PowerControls& original) {
  check.note("original settings", describe(original.settings));
  if (const auto reason = original.why_clocks_must_stay(); reason && control != Control::kCap) {
    check.block(*reason);
  }
  const std::vector<PowerSettings> settings = settings_to_try(control, original);
  if (settings.empty()) {
    check.skip("this GPU lacks the control, or it is as low as it goes; its settings: " +
               describe(original.settings));
  }
  try {
    PowerSwitcher(check, original).run(settings);
  } catch (const MonitorTimeout& timeout) {
    check.fail(timeout.what(), kind::kSmiHang);
  }
}

void release_power(Check& check) {
  check.step("restore the power settings");
  // If the monitor is dead or stuck, this blocks the check, and the supervisor takes over.
  if (const auto failure = check.monitor().call(check.gpu().index, request::ReleasePower()))
    check.fail(*failure);
}

// Goes to each setting of `control` that the GPU accepts, and back, a few times.
// The check needs Scope::kPackage and Runtime::kLater.
void switch_under_load(Check& check, Control control) {
  if (!check.options().allow_power_control) check.skip("needs --allow-power-control");
  check.start_runtime();  // which also keeps the GPU awake, and so its settings readable
  check.step("save the power settings");
  const PowerControls original = check.monitor().call(check.gpu().index, request::TakePower());
  try {
    switch_taken_power(check, control, original);
  } catch (...) {
    release_power(check);
    throw;
  }
  release_power(check);
}

bool register_control(const std::string& name, const std::string& setting, Control control) {
  return register_check("PowerControl." + name,
                        {.purpose = "Results stay right while switching " + setting,
                         .level = Level::kStandard,
                         .finding = kind::kPowerControl,
                         .scope = Scope::kPackage,
                         .runtime = Runtime::kLater,  // a run that skips them need not start it
                         .seconds = 2},
                        [control](Check& check) { switch_under_load(check, control); });
}

const bool kControlsAreRegistered =
    register_control("Level", "the performance level", Control::kLevel) &&
    register_control("EngineClock", "the engine clock's limit", Control::kEngineClock) &&
    register_control("Determinism", "determinism mode", Control::kDeterminism) &&
    register_control("Cap", "the power cap", Control::kCap);

}  // namespace
}  // namespace gpuqual
