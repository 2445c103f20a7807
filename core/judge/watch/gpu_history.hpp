// What a watch keeps of one GPU's samples. Its size does not depend on how long it watches.
#pragma once

#include <deque>
#include <optional>

#include "core/judge/watch/stalls.hpp"

namespace gpuqual::watch {

// Findings that come and go are looked for in this much of the latest use.
constexpr double kWindowSeconds = 120;
// Less use than this says nothing.
constexpr double kLeastSeconds = 3;

struct Moment {
  double time = 0;
  double seconds = 0;  // that it stands for
  double busy = 0;
  bool is_used = false;  // work was seen, even if too short to show as load
  bool is_resting = false;
  bool host_computes = false;
  bool is_power_throttled = false;
  std::optional<double> clock_mhz;
  std::optional<double> watts;
  double evicted = 0;
};

// The load between a job's first work and its last. Its one longest pause is left out, as a
// checkpoint or the loading of data.
class LoadTally {
 public:
  void add(const Moment& moment);

  double seconds() const { return seconds_ - longest_pause_; }
  double busy_percent() const { return seconds() > 0 ? busy_ / seconds() : 0; }
  double longest_pause() const { return longest_pause_; }
  double idle_since_last_work() const { return pause_; }
  bool host_mostly_computes() const { return 2 * computing_ > seconds_ + pause_; }
  bool is_starved() const;

 private:
  double seconds_ = 0;
  double busy_ = 0;
  double computing_ = 0;
  double pause_ = 0;
  double longest_pause_ = 0;
};

// A stretch in which the GPU worked more slowly than it can.
struct Hindrance {
  double seconds = 0;
  double amount = 0;  // the mean of MHz or percent over it
};

class GpuHistory {
 public:
  explicit GpuHistory(int max_clock_mhz = 0) : max_clock_mhz_(max_clock_mhz) {}

  void add(const Sample& sample, bool is_resting);
  void end_process();

  const StallFinder& stalls() const { return stalls_; }
  // Since start-up ended, which is when the GPU was first mostly busy for some seconds.
  const LoadTally& load() const { return load_; }
  // The whole time if that was starved, or else the first window that was.
  std::optional<LoadTally> starvation() const;
  const std::deque<Moment>& window() const { return window_; }
  std::optional<double> job() const { return job_; }

  bool has_process() const { return pid_.has_value(); }
  bool ever_had_process() const { return ever_had_process_; }
  bool has_load_sensor() const { return has_load_sensor_; }
  bool is_stopped() const { return is_stopped_; }
  bool saw_progress_signs() const { return saw_progress_signs_; }
  // Up to now, for how long the GPU, the driver and a spinning thread have shown a hung kernel,
  // whatever other threads did.
  double seconds_in_doubt() const { return in_doubt_.now.seconds; }

  // The longest of each so far.
  const Hindrance& slow_clock() const { return slow_clock_.longest; }
  const Hindrance& held_by_cap() const { return held_by_cap_.longest; }
  const Hindrance& evicted() const { return evicted_.longest; }

 private:
  struct Streak {
    Hindrance now;
    Hindrance longest;

    void add(bool holds, double seconds, double amount);
  };

  void follow_process(const Sample& sample);
  void follow_start_up(const Moment& moment);
  void follow_hindrances(const Moment& moment);
  void judge_window();

  int max_clock_mhz_;
  StallFinder stalls_;
  LoadTally start_up_;
  LoadTally load_;
  std::optional<LoadTally> starved_window_;
  std::deque<Moment> window_;
  Streak slow_clock_;
  Streak held_by_cap_;
  Streak evicted_;
  Streak in_doubt_;
  std::optional<double> pid_;
  std::optional<double> job_;
  std::optional<double> last_time_;
  double window_judged_ = 0;
  bool has_started_up_ = false;
  bool ever_had_process_ = false;
  bool has_load_sensor_ = false;
  bool is_stopped_ = false;
  bool saw_progress_signs_ = false;
};

}  // namespace gpuqual::watch
