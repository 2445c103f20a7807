#include "core/judge/watch/gpu_history.hpp"

#include <algorithm>
#include <utility>

#include "core/judge/watch/job_sensors.hpp"

namespace gpuqual::watch {

void LoadTally::add(const Moment& moment) {
  if (!moment.is_used && seconds_ == 0) return;
  if (moment.host_computes) computing_ += moment.seconds;
  if (!moment.is_used) {
    pause_ += moment.seconds;
    return;
  }
  longest_pause_ = std::max(longest_pause_, pause_);
  seconds_ += std::exchange(pause_, 0) + moment.seconds;
  busy_ += moment.busy * moment.seconds;
}

bool LoadTally::is_starved() const {
  constexpr double kStarvedPercent = 35;
  return seconds() >= kLeastSeconds && busy_percent() < kStarvedPercent;
}

void GpuHistory::Streak::add(bool holds, double seconds, double amount) {
  if (!holds) now = {};
  if (!holds || seconds <= 0) return;
  now.seconds += seconds;
  now.amount += (amount - now.amount) * seconds / now.seconds;
  if (now.seconds > longest.seconds) longest = now;
}

void GpuHistory::end_process() {
  if (std::exchange(pid_, {})) stalls_.end_process();
}

void GpuHistory::follow_process(const Sample& sample) {
  const std::optional<double> pid = sample.sensor(sensor::kPid);
  if (sample.sensor(sensor::kProcesses) == 0.0 || pid != pid_) end_process();
  if (!(sample.sensor(sensor::kProcesses) > 0.0)) return;
  pid_ = pid.value_or(0);
  ever_had_process_ = true;
  if (const auto job = sample.sensor(sensor::kJob); std::exchange(job_, job) != job)
    window_.clear();
}

void GpuHistory::add(const Sample& sample, bool is_resting) {
  // A watch that was suspended knows nothing of the time between.
  constexpr double kLongestStep = 5;
  const double seconds =
      std::clamp(sample.time - last_time_.value_or(sample.time), 0.0, kLongestStep);
  last_time_ = sample.time;
  follow_process(sample);
  const std::optional<double> busy = sample.sensor(sensor::kBusy);
  has_load_sensor_ = has_load_sensor_ || busy;
  if (!busy || sample.sensor(sensor::kProcesses) == 0.0) return;

  stalls_.add(sample, is_resting);
  const auto has = [&](const char* name) { return sample.sensor(name) > 0.0; };
  is_stopped_ = has(sensor::kStopped);
  saw_progress_signs_ = saw_progress_signs_ || sample.sensor(sensor::kWakeups);
  in_doubt_.add(*busy >= kPinnedPercent && is_resting && sample.sensor(sensor::kWakeups) == 0.0 &&
                    has(sensor::kSpinning),
                seconds, 0);
  const bool was_woken = has(sensor::kWakeups) && !has(sensor::kOnOtherGpus) && !stalls_.current();
  const Moment moment{.time = sample.time,
                      .seconds = seconds,
                      .busy = *busy,
                      .is_used = *busy > 0 || was_woken,
                      .is_resting = is_resting,
                      .host_computes = has(sensor::kWorking) || has(sensor::kSpinning),
                      .is_power_throttled = has(sensor::kPowerThrottle),
                      .clock_mhz = sample.sensor(sensor::kEngineClock),
                      .watts = sample.sensor(sensor::kPower),
                      .evicted = sample.sensor(sensor::kEvicted).value_or(0)};
  window_.push_back(moment);
  while (window_.front().time < moment.time - kWindowSeconds) window_.pop_front();
  load_.add(moment);
  follow_start_up(moment);
  follow_hindrances(moment);
  judge_window();
}

// Programs load models and try out kernels before their real work, with the GPU mostly idle.
void GpuHistory::follow_start_up(const Moment& moment) {
  constexpr double kLongestStartUp = 900;
  constexpr double kSteadyPercent = 60;
  if (has_started_up_) return;
  has_started_up_ = load_.seconds() > kLongestStartUp;
  const auto is_earlier = [&](const Moment& past) {
    return past.time < moment.time - kLeastSeconds;
  };
  const auto steady = std::ranges::partition_point(window_, is_earlier);
  double sum = 0;
  for (auto past = steady; past != window_.end(); ++past) sum += past->busy - kSteadyPercent;
  if (steady == window_.begin() || steady->busy < kSteadyPercent || sum < 0) return;
  has_started_up_ = true;
  window_.erase(window_.begin(), steady);
  starved_window_.reset();
  start_up_ = load_;
  load_ = {};
  for (const Moment& past : window_) load_.add(past);
}

void GpuHistory::follow_hindrances(const Moment& moment) {
  constexpr double kLoadedPercent = 80;
  constexpr double kEvictedPercent = 20;
  evicted_.add(moment.evicted >= kEvictedPercent, moment.seconds, moment.evicted);
  // Light work, such as a wait in a collective, does not need a high clock.
  if (moment.busy < kLoadedPercent || !moment.clock_mhz) return;
  const double mhz = *moment.clock_mhz;
  slow_clock_.add(!moment.is_power_throttled && mhz < 0.5 * max_clock_mhz_, moment.seconds, mhz);
  held_by_cap_.add(moment.is_power_throttled, moment.seconds, mhz);
}

std::optional<LoadTally> GpuHistory::starvation() const {
  if (load_.is_starved()) return load_;
  // One burst of work does not make a start-up of all that came before it.
  constexpr double kMostTimesLonger = 8;
  if (start_up_.is_starved() && start_up_.seconds() > kMostTimesLonger * load_.seconds())
    return start_up_;
  return starved_window_;
}

void GpuHistory::judge_window() {
  constexpr double kSecondsBetweenLooks = 10;
  if (starved_window_ || window_.back().time < window_judged_ + kSecondsBetweenLooks) return;
  window_judged_ = window_.back().time;
  LoadTally tally;
  for (const Moment& moment : window_) tally.add(moment);
  if (tally.seconds() >= 0.75 * kWindowSeconds && tally.is_starved()) starved_window_ = tally;
}

}  // namespace gpuqual::watch
