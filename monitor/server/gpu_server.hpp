// Serves one GPU's requests in order on a thread of its own, so one that hangs stalls no other.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>

#include "monitor/client/protocol.hpp"
#include "monitor/server/replies.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {

// It must last as long as the process.
class GpuServer {
 public:
  GpuServer(Gpu gpu, const Inventory& node, const Sensors& sensors, Replies& replies);

  void post(RequestLine line);
  bool has_taken_power() const { return has_lease_; }

 private:
  [[noreturn]] void serve();

  TextMap answer(request::ReadVersions) const { return sensors_.versions(); }
  Sample answer(request::ReadSensors) const { return sensors_.sample(gpu_); }
  Sample answer(request::WatchSensors) const;
  std::nullptr_t answer(request::SetQuiet set);
  ErrorCounts answer(request::ReadCounters) const;
  OwnerlessVram answer(request::ReadOwnerlessVram) const {
    return read_ownerless_vram(gpu_, node_.gpus);
  }
  std::optional<int> answer(request::CountXgmiLinks) const;
  PowerControls answer(request::ReadControls) const { return sensors_.controls(gpu_); }
  PowerControls answer(request::TakePower);
  PowerChange answer(const request::SetPower& set) const;
  std::optional<std::string> answer(request::ReleasePower);

  const Gpu gpu_;
  const Inventory& node_;
  const Sensors& sensors_;
  Replies& replies_;
  bool quiet_ = false;
  std::unique_ptr<PowerLease> lease_;
  std::atomic<bool> has_lease_ = false;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<RequestLine> requests_;
  std::optional<Clock::time_point> serving_since_;
};

}  // namespace gpuqual::monitor
