// Keeps the monitor sampling one GPU, records and judges what comes back, and notices silence.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>

#include "monitor/client/monitor_link.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

class SensorWatch {
 public:
  SensorWatch(Gpu gpu, MonitorLink& monitor, Recorder& recorder)
      : gpu_(std::move(gpu)), monitor_(monitor), recorder_(recorder) {}

  // Call often. Never blocks.
  void advance();

  // From now on only refresh() asks for one.
  void sample_on_request_only() { is_periodic_ = false; }
  // `hook` may add to each sample before it is recorded.
  void on_sample(std::function<void(Sample&)> hook) { hook_ = std::move(hook); }

  void sample_soon() { last_sample_ = {}; }
  // Asks for a sample at once. It is in once is_up_to_date().
  void refresh();
  bool is_up_to_date() const { return hung_ || (!unanswered_ && !refresh_wanted_); }
  // It has left the bus or failed to resume, which has been reported.
  bool is_dead() const { return is_dead_; }

  std::vector<Sample> recent_samples() const { return {recent_.begin(), recent_.end()}; }

 private:
  void ask();
  void take_sample(Sample sample);
  void judge_device();
  void judge_sample(const Sample& sample);
  void report_once(const FindingKind& kind, const std::string& what, Severity severity);

  Gpu gpu_;
  MonitorLink& monitor_;
  Recorder& recorder_;
  std::function<void(Sample&)> hook_;
  bool is_periodic_ = true;
  bool unanswered_ = false;
  bool hung_ = false;
  bool failed_ = false;
  bool was_on_bus_ = false;  // a container may lack the bus altogether
  bool is_dead_ = false;
  std::set<std::pair<std::string, Severity>> reported_;
  bool refresh_wanted_ = false;
  Clock::time_point last_sample_;
  WatchedTime waited_;
  std::deque<Sample> recent_;
};

}  // namespace gpuqual
