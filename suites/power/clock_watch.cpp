#include "suites/power/clock_watch.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/statistics.hpp"
#include "core/judge/power_settings.hpp"
#include "suites/power/busy_clock.hpp"

namespace gpuqual {
namespace {

constexpr Seconds kSamplingPause = 10ms;

// A clock rises within tens of milliseconds. These count only time in which the GPU was busy, so a
// host too slow to feed it cannot make the clock look stuck.
constexpr Seconds kBusyTimeToRise = 800ms;
constexpr Seconds kBusyTimeToHold = 200ms;
constexpr Seconds kLongestLoad = 10s;

struct ClockTrace {
  std::optional<Seconds> rise;
  std::vector<double> mhz;  // since the rise, if there was one
  bool busy_long_enough = false;
};

ClockTrace follow_busy_clock(Check& check) {
  ClockTrace trace;
  Seconds busy{};
  const auto began = Clock::now();
  for (auto last = began; !trace.busy_long_enough && since(began) < kLongestLoad;) {
    const Sample sample = check.monitor().sample(check.gpu());
    const auto now = Clock::now();
    // One slow answer must not stand for the whole time.
    busy += std::min<Seconds>(now - std::exchange(last, now), kBusyTimeToHold / 2) *
            sample.sensor(sensor::kBusy).value_or(100) / 100;
    if (!trace.rise && sample.sleep_state == SleepState::kNone) {
      trace = {.rise = now - began};
      busy = {};
    }
    if (const auto mhz = sample.sensor(sensor::kEngineClock)) trace.mhz.push_back(*mhz);
    trace.busy_long_enough = busy >= (trace.rise ? kBusyTimeToHold : kBusyTimeToRise);
    // A high clock needs no second opinion from a load sensor, which some GPUs hold at zero.
    if (trace.rise && sample.sleep_state == SleepState::kNone) {
      trace.busy_long_enough |= now - began >= *trace.rise + kBusyTimeToHold;
    }
    std::this_thread::sleep_for(kSamplingPause);
  }
  return trace;
}

// One reading can fall between two launches, and make a GPU at its cap look stuck.
BusyClock read_power(Check& check) {
  constexpr int kReadings = 20;
  BusyClock clock{.max_mhz = check.gpu().max_clock_mhz,
                  .settings = settings_with_package_cap(check)};
  for (int i = 0; i < kReadings; ++i) {
    const Sample sample = check.monitor().sample(metered_gpu(check));
    clock.watts = std::max(clock.watts, sample.sensor(sensor::kPower));
    clock.throttled_for_power |= sample.sensor(sensor::kPowerThrottle) > 0.0;
    std::this_thread::sleep_for(kSamplingPause);
  }
  return clock;
}

}  // namespace

const Gpu& metered_gpu(const Check& check) {
  const std::vector<Gpu>& all = check.node().gpus;
  return *std::ranges::find_if(all,
                               [&](const Gpu& gpu) { return gpu.package == check.gpu().package; });
}

PowerSettings settings_with_package_cap(Check& check) {
  const auto settings_of = [&](const Gpu& which) {
    return check.monitor().call(which.index, request::ReadControls()).settings;
  };
  PowerSettings settings = settings_of(check.gpu());
  if (!settings.cap_watts) settings.cap_watts = settings_of(metered_gpu(check)).cap_watts;
  return settings;
}

void require_clock_sensor(Check& check) {
  const Sample sample = check.monitor().sample(check.gpu());
  if (!sample.sleep_state || check.gpu().max_clock_mhz == 0) {
    check.skip("this GPU does not show its engine clock");
  }
}

std::optional<Seconds> await_sample(Check& check, Seconds patience,
                                    const std::function<bool(const Sample&)>& reached) {
  return await_sample(check, check.gpu(), patience, reached);
}

std::optional<Seconds> await_sample(Check& check, const Gpu& gpu, Seconds patience,
                                    const std::function<bool(const Sample&)>& reached) {
  for (const auto began = Clock::now();; std::this_thread::sleep_for(kSamplingPause)) {
    const bool last_chance = since(began) >= patience;
    if (reached(check.monitor().sample(gpu))) return since(began);
    if (last_chance) return std::nullopt;
  }
}

std::optional<Seconds> await_rest(Check& check, Seconds patience) {
  check.step("wait for the clock to fall", patience);
  return await_sample(check, patience,
                      [](const Sample& sample) { return sample.sleep_state > SleepState::kNone; });
}

std::optional<Seconds> judge_clock_under_load(Check& check, SteadyLoad& load) {
  check.step("watch the clock under load", kLongestLoad);
  ClockTrace trace;
  BusyClock clock;
  const Comparison results = load.run_during([&] {
    trace = follow_busy_clock(check);
    clock = read_power(check);
  });
  check.expect("the load", results, kind::kWrongResult);

  if (trace.mhz.empty()) check.block("the engine clock could not be read under load");
  clock.mhz = median(trace.mhz);
  check.measure("clock under load", clock.mhz, "MHz");
  const ClockVerdict verdict = judge(clock);
  if (verdict == ClockVerdict::kStuck && !trace.busy_long_enough) {
    check.block("the host could not keep the GPU busy; its clock was " + describe(clock));
  }
  check.expect(verdict != ClockVerdict::kStuck,
               "the engine clock stayed low while the GPU was busy: " + describe(clock));
  Gpu with_level = check.gpu();
  with_level.performance_level = clock.settings.level;
  with_level.power_cap_w.reset();
  const bool is_intended = judge_power_settings(with_level, check.site()).empty();
  check.warn_unless(verdict != ClockVerdict::kPinned || is_intended,
                    "a pinned performance level holds the engine clock low: " + describe(clock));
  if (verdict == ClockVerdict::kPowerLimited) check.note("held by the power cap", describe(clock));
  if (verdict == ClockVerdict::kPowerUnknown)
    check.not_judged("clock", "the clock is low, as at a power cap, and the power cannot be read");
  return trace.rise;
}

// The steady clock is the node's, so whole periods of it are the same instants everywhere.
Comparison pulse(SteadyLoad& load, int hertz, Seconds duration) {
  const Clock::duration period = Clock::duration(1s) / hertz;
  const auto began = Clock::now();
  Comparison all;
  do {
    const Clock::time_point on((Clock::now().time_since_epoch() / period + 1) * period);
    std::this_thread::sleep_until(on);
    all.merge(load.run_while([&] { return Clock::now() < on + period / 2; }));
  } while (since(began) < duration);
  return all;
}

}  // namespace gpuqual
