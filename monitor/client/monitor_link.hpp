// Requests to gpuqual-monitor. A check's requests go through the supervisor, which has the run's
// only monitor: a second one would block on the locks of a GPU that hangs the first.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "core/base/child.hpp"
#include "core/base/json.hpp"
#include "core/model/run_options.hpp"
#include "monitor/client/protocol.hpp"

namespace gpuqual {

// Sensors answer within milliseconds. The driver's own wait for the power firmware is 2 s.
constexpr Seconds kMonitorPatience = 5s;

constexpr const char* kSuspended = "gpuqual-monitor was stopped, by SIGSTOP or a debugger";

// The monitor refused a request, or is gone.
struct MonitorError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The request is stuck in the library or the driver.
struct MonitorTimeout : MonitorError {
  using MonitorError::MonitorError;
};

template <class Reply>
struct Answer {
  std::optional<Reply> value;
  std::string error;  // why there is none
};

class MonitorLink {
 public:
  using OnLine = std::function<void(const Json& answer)>;

  // Starts a monitor.
  MonitorLink() : MonitorLink(SensorChoice::kAuto) {}
  explicit MonitorLink(SensorChoice sensors);
  explicit MonitorLink(std::filesystem::path program, SensorChoice sensors = SensorChoice::kAuto);
  // Talks to whoever is at the other end of `channel`.
  explicit MonitorLink(LineStream& channel) : channel_(&channel) {}

  // Waits for the value. Throws MonitorError.
  template <class Request>
  typename Request::Reply call(std::optional<int> gpu, const Request& request,
                               Seconds patience = kMonitorPatience) {
    return await_value(gpu, request, patience).template get<typename Request::Reply>();
  }

  Inventory inventory(const Profiles& profiles);
  // Throws std::invalid_argument if a source was chosen by name, and cannot give the readings.
  void require_chosen_sensors();
  Sample sample(const Gpu& gpu) { return call(gpu.index, request::ReadSensors()); }

  // Returns at once; a later receive() calls `on_answer`, with an error if the monitor is gone.
  template <class Request>
  void post(std::optional<int> gpu, const Request& request,
            const std::function<void(const Answer<typename Request::Reply>&)>& on_answer = {}) {
    forward(gpu, request, [on_answer](const Json& line) {
      Answer<typename Request::Reply> answer{.error = line.value("error", "")};
      if (line.contains("value")) line["value"].get_to(answer.value.emplace());
      if (on_answer) on_answer(answer);
    });
  }
  // The same for one who only passes the request and its answer on.
  void forward(std::optional<int> gpu, const MonitorRequest& request, OnLine on_line);
  void receive(Seconds patience = {});

  // From now on a monitor that ends is replaced, up to `times`, and readings are asked for again.
  // A power lease is lost with its holder, and is restored from its record after the check.
  // `on_restart` is told how the old one ended.
  void keep_alive(const Inventory& node, int times,
                  std::function<void(const std::string& how)> on_restart);

  // How one ended that was told to stop. That one is not replaced.
  const std::optional<Exit>& stopped() const { return stopped_; }

  // Whether requests have been given up because someone had suspended the monitor.
  bool was_suspended() const { return was_suspended_; }

  // Changes at a restart.
  LineStream& channel() { return *channel_; }

 private:
  struct Pending {
    RequestLine line;
    OnLine on_line;
  };

  Json await_value(std::optional<int> gpu, const MonitorRequest& request, Seconds patience);
  bool follow_state(std::optional<int> gpu, const MonitorRequest& request);
  void start();
  void restart();
  void collect_output();
  void give_up_if_suspended();

  std::filesystem::path program_;
  SensorChoice sensors_ = SensorChoice::kAuto;
  std::unique_ptr<Child> monitor_;
  LineStream* channel_ = nullptr;
  std::string last_words_;
  int64_t next_id_ = 0;
  std::map<int64_t, Pending> pending_;

  Inventory node_;
  int restarts_left_ = 0;
  std::optional<Exit> stopped_;
  std::optional<WatchedTime> suspension_;
  bool was_suspended_ = false;
  std::function<void(const std::string&)> on_restart_;
  // By GPU, what the monitor has been told that a new one would not know.
  std::set<int> quiet_;
  std::set<int> leased_;
  std::set<int> lost_leases_;
};

// Keeps the run's telemetry from waking a GPU. While it exists, no sensor of the GPU is read unless
// the check asks for one.
class QuietWatch {
 public:
  QuietWatch(MonitorLink& monitor, const Gpu& gpu);
  ~QuietWatch();
  QuietWatch(const QuietWatch&) = delete;
  QuietWatch& operator=(const QuietWatch&) = delete;

 private:
  MonitorLink& monitor_;
  int gpu_;
};

}  // namespace gpuqual
