// Serves one GPU's requests in order on a thread of its own, so one that hangs stalls no other.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/node/metrics_table.hpp"
#include "monitor/client/monitor_link.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {

class Replies {
 public:
  explicit Replies(LineStream& channel) : channel_(channel) {}

  // Sends what `answer` returns, or else what it throws.
  template <class Answer>
  void send(int64_t id, const Answer& answer) {
    Json reply{{"id", id}};
    try {
      reply["value"] = answer();
    } catch (const std::exception& error) {
      reply["error"] = error.what();
    }
    const std::lock_guard lock(mutex_);
    channel_.write_line(dump(reply));
  }

 private:
  LineStream& channel_;
  std::mutex mutex_;
};

// A server must last as long as the process.
class GpuServer {
 public:
  GpuServer(Gpu gpu, const Inventory& node, const Sensors& sensors, Replies& replies)
      : gpu_(std::move(gpu)), node_(node), sensors_(sensors), replies_(replies) {
    std::thread([this] { serve(); }).detach();
  }

  void post(RequestLine line) {
    const std::lock_guard lock(mutex_);
    // The supervisor has reported the hang by now, and each check need not wait to find it anew.
    const bool is_routine = std::holds_alternative<request::ReadCounters>(line.request) ||
                            std::holds_alternative<request::ReadControls>(line.request);
    if (is_routine && serving_since_ && since(*serving_since_) >= kMonitorPatience) {
      return replies_.send(
          line.id, []() -> Json { throw std::runtime_error("the GPU's driver does not answer"); });
    }
    requests_.push_back(std::move(line));
    posted_.notify_one();
  }

  bool has_taken_power() const { return has_lease_; }

 private:
  TextMap answer(request::ReadVersions) const { return sensors_.versions(); }
  // Where a cgroup hides a device's first partition, the next one speaks for the device.
  Gpu sensed() const {
    if (gpu_.partition == 0 || !is_first_listed(gpu_, node_.gpus)) return gpu_;
    Gpu device = gpu_;
    device.pci = gpu_.device_pci();
    device.partition = 0;
    return device;
  }

  Sample answer(request::ReadSensors) const {
    Sample sample = sensors_.sample(sensed());
    if (gpu_.partition > 0) {  // the clock is the first partition's
      sample.sensors.erase(sensor::kEngineClock);
      sample.sleep_state.reset();
    }
    return sample;
  }
  Sample answer(request::WatchSensors) const {
    return quiet_ ? Sensors::sample_quietly(gpu_) : answer(request::ReadSensors());
  }

  std::nullptr_t answer(request::SetQuiet set) {
    quiet_ = set.quiet;
    return nullptr;
  }

  ErrorCounts answer(request::ReadCounters) const {
    ErrorCounts counters = read_aer_counters(gpu_);
    if (!quiet_) counters.merge(sensors_.counters(gpu_));
    return counters;
  }

  OwnerlessVram answer(request::ReadOwnerlessVram) const {
    return read_ownerless_vram(gpu_, node_.gpus);
  }
  std::vector<GpuProcess> answer(request::ListProcesses) const { return sensors_.processes(gpu_); }
  std::optional<XgmiPorts> answer(request::CountXgmiLinks) const {
    return xgmi_ports(read_metrics_table(gpu_));
  }

  PowerControls answer(request::ReadControls) const { return sensors_.controls(sensed()); }
  PowerControls answer(request::TakePower) {
    if (!gpu_.is_amd()) throw std::invalid_argument("only AMD GPUs have their power controlled");
    answer(request::ReleasePower());
    lease_ = std::make_unique<PowerLease>(gpu_);
    has_lease_ = true;
    return lease_->original();
  }

  PowerChange answer(const request::SetPower& set) const {
    if (!lease_) throw std::invalid_argument("the original power settings are not saved");
    try {
      return {.read_back = lease_->apply(set.wanted)};
    } catch (const SettingRefused& refusal) {
      return {.problem = refusal.what(), .refused = true};
    } catch (const std::system_error& error) {
      const int number = error.code().value();
      if (number != EACCES && number != EPERM && number != EROFS) return {.problem = error.what()};
      throw std::runtime_error(std::string("power control needs root and a writable /sys: ") +
                               error.what());
    }
  }

  std::optional<std::string> answer(request::ReleasePower) {
    std::optional<std::string> failure;
    try {
      if (lease_) lease_->restore();
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    lease_.reset();  // also after a failure, so that `gpuqual restore` can try again
    has_lease_ = false;
    return failure;
  }

  [[noreturn]] void serve() {
    const auto answer_as_json = [this]<class Request>(const Request& request) -> Json {
      if constexpr (requires { this->answer(request); }) {
        return static_cast<typename Request::Reply>(this->answer(request));
      } else {
        throw std::invalid_argument(std::string(name_of(request)) + " is not asked of a GPU");
      }
    };
    while (true) {
      std::unique_lock lock(mutex_);
      serving_since_.reset();
      posted_.wait(lock, [this] { return !requests_.empty(); });
      const RequestLine line = std::move(requests_.front());
      requests_.pop_front();
      serving_since_ = Clock::now();
      lock.unlock();
      replies_.send(line.id, [&] { return std::visit(answer_as_json, line.request); });
    }
  }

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
