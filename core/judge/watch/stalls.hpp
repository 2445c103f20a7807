// Finds the stretches in which a job gets nothing done on a GPU that has its work.
#pragma once

#include <optional>

#include "core/model/telemetry.hpp"

namespace gpuqual::watch {

// Above the first a GPU always has work, and below the second it has none.
constexpr double kPinnedPercent = 95;
constexpr double kIdlePercent = 2;

struct Stall {
  bool is_pinned = false;  // the GPU is fully busy; otherwise it is idle, and the job waits for it
  double began = 0;
  double ended = 0;
  int pid = 0;
  int samples = 0;
  // How many of those samples showed each sign.
  int resting = 0;  // of power and memory traffic
  int waiting = 0;
  int spinning = 0;
  Sample latest;

  double seconds() const { return ended - began; }
  bool mostly(int count) const { return 4 * count >= 3 * samples; }
  // If not, the GPU computes: a long kernel and an endless loop look the same.
  bool is_stuck() const { return !is_pinned || mostly(resting); }
  // Whether two kinds of evidence agree, the GPU's and the threads'.
  bool is_likely_hang() const {
    return is_pinned ? mostly(resting) && mostly(waiting + spinning) : mostly(waiting);
  }
};

class StallFinder {
 public:
  // `is_resting`: neither power nor memory traffic shows any work being done.
  void add(const Sample& sample, bool is_resting);
  // The process has left the GPU.
  void end_process();

  const std::optional<Stall>& current() const { return current_; }
  // The worst that lasted until its process ended.
  const std::optional<Stall>& final() const { return final_; }
  double longest_seconds() const { return longest_seconds_; }

 private:
  bool shows_progress(const Sample& sample, bool is_resting);
  bool has_changed(const Sample& sample) const;

  std::optional<Stall> current_;
  std::optional<Stall> previous_;
  std::optional<Stall> final_;
  Sample settled_;  // of the current stall, once the averaging sensors have caught up
  double longest_seconds_ = 0;
  double now_ = 0;
  std::optional<double> last_wakeup_;
  double first_of_wakeups_ = 0;
};

}  // namespace gpuqual::watch
