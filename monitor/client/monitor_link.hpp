// Requests to gpuqual-monitor. A check's requests go through the supervisor, which has the run's
// only monitor: a second one would block on the locks of a GPU that hangs the first.
//
//   {"id": 7, "op": "sample", "gpu": 0, "arguments": null}
//   {"id": 7, "value": {...}}   or   {"id": 7, "error": "..."}
#pragma once

#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "core/base/child.hpp"
#include "core/model/inventory.hpp"
#include "core/model/telemetry.hpp"

namespace gpuqual {

// Sensors answer within milliseconds. The driver's own wait for the power firmware is 2 s.
constexpr Seconds kMonitorPatience = 5s;

// The monitor refused a request, or is gone.
struct MonitorError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The request is stuck in the library or the driver.
struct MonitorTimeout : MonitorError {
  using MonitorError::MonitorError;
};

class MonitorLink {
 public:
  using OnReply = std::function<void(const Json& reply)>;

  // Starts a monitor.
  MonitorLink();
  // Talks to whoever is at the other end of `channel`.
  explicit MonitorLink(LineStream& channel) : channel_(&channel) {}

  // Waits for the value. Throws MonitorError.
  Json call(const std::string& op, std::optional<int> gpu, const Json& arguments,
            Seconds patience = kMonitorPatience);
  Inventory inventory();
  Sample sample(const Gpu& gpu);

  // Returns at once; a later receive() calls `on_reply`, with an error if the monitor is gone.
  void post(const std::string& op, std::optional<int> gpu, const Json& arguments, OnReply on_reply);
  void receive(Seconds patience = {});

  // From now on a monitor that ends is replaced, up to `times`, and readings are asked for again.
  // A power lease is lost with its holder, and is restored from its record after the check.
  // `on_restart` is told how the old one ended.
  void keep_alive(const Inventory& node, int times,
                  std::function<void(const std::string& how)> on_restart);

  // How one ended that was told to stop. That one is not replaced.
  const std::optional<Exit>& stopped() const { return stopped_; }

  // Changes at a restart.
  LineStream& channel() { return *channel_; }

 private:
  struct Request {
    std::string op;
    std::string line;
    OnReply on_reply;
  };

  void start();
  void restart();
  void collect_output();

  std::unique_ptr<Child> monitor_;
  LineStream* channel_ = nullptr;
  std::string last_words_;
  int64_t next_id_ = 0;
  std::map<int64_t, Request> pending_;

  Inventory node_;
  int restarts_left_ = 0;
  std::optional<Exit> stopped_;
  std::function<void(const std::string&)> on_restart_;
  // By GPU, what the monitor has been told that a new one would not know.
  std::set<int> quiet_;
  std::set<int> leased_;
  std::set<int> lost_leases_;
};

}  // namespace gpuqual
