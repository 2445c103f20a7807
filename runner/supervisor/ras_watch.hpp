// Follows the error counters of one device, reports those that rise, and charges them to checks.
#pragma once

#include <deque>

#include "core/node/error_counters.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

class RasWatch {
 public:
  using Rises = std::map<std::string, int64_t>;

  // A moment to measure from.
  struct Mark {
    Rises risen;
    int refreshes = 0;
  };

  // `gpu` is any partition of the device.
  RasWatch(Gpu gpu, MonitorLink& monitor, Recorder& recorder)
      : gpu_(std::move(gpu)), monitor_(monitor), recorder_(recorder) {}

  // Call often. Never blocks.
  void advance();

  // Asks for a reading that begins after now. It is in, or given up on, once is_up_to_date().
  void refresh();
  bool is_up_to_date() const;

  const Gpu& gpu() const { return gpu_; }
  bool answers() const { return is_fresh_; }
  ErrorCounts latest() const { return latest_.value_or(ErrorCounts()); }
  // The counts that `gpuqual acknowledge` has accepted.
  void accept(Rises counts) { accepted_ = std::move(counts); }

  Mark mark() const { return {risen_, refreshes_}; }
  // None if nothing rose, but something may have.
  std::optional<Rises> changes_since(const Mark& mark) const;
  // Notes the changes and the unknown counters, and makes the status as bad as the changes are.
  void add_changes(const Mark& mark, Result& result) const;

 private:
  void take(const ErrorCounts& counts);
  void judge_rise(const std::string& name, int64_t from, int64_t to);
  Rises rises_since(const Mark& mark) const;
  std::string what_is_running() const;

  Gpu gpu_;
  MonitorLink& monitor_;
  Recorder& recorder_;
  bool unanswered_ = false;
  bool refresh_wanted_ = false;
  bool is_fresh_ = false;  // read since the last refresh()
  int refreshes_ = 0;
  Clock::time_point asked_;

  std::optional<ErrorCounts> latest_;  // has every counter ever seen
  std::map<std::string, int64_t> last_known_;
  Rises risen_;
  Rises accepted_;
  // Of each counter's last rise; none if it rises too slowly to matter.
  std::map<std::string, std::optional<Severity>> severities_;
  std::map<std::string, std::deque<std::pair<double, int64_t>>> last_minute_;
};

}  // namespace gpuqual
