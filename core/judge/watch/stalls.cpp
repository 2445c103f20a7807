#include "core/judge/watch/stalls.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/judge/watch/job_sensors.hpp"

namespace gpuqual::watch {
namespace {

// Power and load are averages over up to a second, and a process takes a moment to die.
constexpr double kSensorLagSeconds = 2.5;

bool is_above_zero(const Sample& sample, const char* name) { return sample.sensor(name) > 0.0; }

}  // namespace

bool StallFinder::shows_progress(const Sample& sample, bool is_resting) {
  if (is_above_zero(sample, sensor::kWorking) && !is_above_zero(sample, sensor::kWaiting))
    return true;
  const std::optional<double> wakeups = sample.sensor(sensor::kWakeups);
  if (!wakeups) return is_above_zero(sample, sensor::kMemoryBusy);
  if (*wakeups == 0) return false;
  // They may be for work on the process's other GPUs.
  if (is_above_zero(sample, sensor::kOnOtherGpus) && is_resting &&
      sample.sensor(sensor::kBusy) >= kPinnedPercent) {
    return false;
  }
  // A runtime's blocked wait times out every few seconds and begins again.
  constexpr double kShortestTimeout = 3;
  constexpr double kMostOfOneTimeout = 8;
  const std::optional<double> before = std::exchange(last_wakeup_, sample.time);
  if (!before || sample.time - *before > kShortestTimeout) first_of_wakeups_ = sample.time;
  const bool is_lone = *wakeups <= kMostOfOneTimeout && sample.time - first_of_wakeups_ < 0.7;
  return !(is_lone && is_resting && is_above_zero(sample, sensor::kWaiting));
}

// One piece of work loads a GPU evenly. Power alone does not tell, since a package shares a meter.
bool StallFinder::has_changed(const Sample& sample) const {
  constexpr double kMemoryPoints = 3;
  const auto then = settled_.sensor(sensor::kMemoryBusy);
  const auto now = sample.sensor(sensor::kMemoryBusy);
  return then && now && std::abs(*now - *then) >= kMemoryPoints;
}

void StallFinder::add(const Sample& sample, bool is_resting) {
  now_ = sample.time;
  const std::optional<double> busy = sample.sensor(sensor::kBusy);
  if (!busy) return;
  const bool is_pinned = *busy >= kPinnedPercent;
  const bool waits = is_above_zero(sample, sensor::kWaiting);
  const bool spins = is_above_zero(sample, sensor::kSpinning);
  // Load does not count the copy engines, so the GPU of a hung copy looks idle.
  const bool awaits_copy =
      *busy <= kIdlePercent && (waits || (spins && is_above_zero(sample, sensor::kCopyQueues)));
  const bool is_stalled =
      !shows_progress(sample, is_resting || !is_pinned) && (is_pinned || awaits_copy);

  if (current_ && current_->seconds() < kSensorLagSeconds) settled_ = sample;
  if (current_ && (!is_stalled || is_pinned != current_->is_pinned || has_changed(sample))) {
    if (current_->seconds() >= kSensorLagSeconds) previous_ = current_;
    current_.reset();
  }
  if (!is_stalled) return;
  if (!current_) current_ = Stall{.is_pinned = is_pinned, .began = sample.time};
  Stall& stall = *current_;
  stall.ended = sample.time;
  stall.pid = static_cast<int>(sample.sensor(sensor::kPid).value_or(0));
  stall.latest = sample;
  ++stall.samples;
  stall.resting += is_resting;
  stall.waiting += waits;
  stall.spinning += spins && !waits;
  longest_seconds_ = std::max(longest_seconds_, stall.seconds());
}

void StallFinder::end_process() {
  const auto badness = [](const Stall& stall) {
    return stall.seconds() * (stall.is_stuck() ? 1 : 1e-3);
  };
  for (const std::optional<Stall>& stall :
       {std::exchange(previous_, std::nullopt), std::exchange(current_, std::nullopt)}) {
    if (!stall || now_ - stall->ended > kSensorLagSeconds) continue;
    if (!final_ || badness(*stall) > badness(*final_)) final_ = stall;
  }
}

}  // namespace gpuqual::watch
