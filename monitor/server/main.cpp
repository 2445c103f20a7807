// gpuqual-monitor: answers requests for inventory, sensors and controls on its channel.
// Each GPU has a thread that serves its requests in order, so one that hangs stalls no other.
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

#include "core/base/json.hpp"
#include "core/node/gpu_users.hpp"
#include "core/node/metrics_table.hpp"
#include "monitor/backend.hpp"
#include "monitor/client/monitor_link.hpp"
#include "monitor/server/power_requests.hpp"

namespace gpuqual::monitor {
namespace {

class Replies {
 public:
  explicit Replies(LineStream& channel) : channel_(channel) {}

  template <class Answer>
  void send(const Json& request, const Answer& answer) {
    Json reply{{"id", request.at("id")}};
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

class GpuServer {
 public:
  GpuServer(Gpu gpu, const Inventory& node, Replies& replies)
      : gpu_(std::move(gpu)), node_(node), replies_(replies) {
    std::thread([this] { serve(); }).detach();
  }

  void post(Json request) {
    const std::lock_guard lock(mutex_);
    // The supervisor has reported the hang by now, and each check need not wait to find it anew.
    if (request.at("op") == "ras" && serving_since_ && since(*serving_since_) >= kMonitorPatience) {
      return replies_.send(request, []() -> Json {
        throw std::runtime_error("the counters are unknown: the GPU's driver does not answer");
      });
    }
    requests_.push_back(std::move(request));
    posted_.notify_one();
  }

  bool has_taken_power() const { return power_.taken(); }

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      serving_since_.reset();
      posted_.wait(lock, [this] { return !requests_.empty(); });
      const Json request = std::move(requests_.front());
      requests_.pop_front();
      serving_since_ = Clock::now();
      lock.unlock();
      replies_.send(request, [&] { return answer(request.at("op"), request.at("arguments")); });
    }
  }

  Json answer(const std::string& op, const Json& arguments) {
    if (op == "sample") return read_sample(gpu_);
    if (op == "watch") return quiet_ ? read_sample_quietly(gpu_) : read_sample(gpu_);
    if (op == "ras") return read_counters();
    if (op == "vram") return read_ownerless_vram(gpu_, node_.gpus);
    if (op == "xgmi-links") return xgmi_links_up(read_metrics_table(gpu_));
    if (op == "versions") return read_versions();
    if (op == "quiet") return quiet_ = arguments.get<bool>();
    if (op == "controls") return read_power_controls(gpu_);
    if (op == "take-power") return power_.take(gpu_);
    if (op == "set-power") return power_.set(arguments);
    if (op == "release-power") return power_.release();
    throw std::invalid_argument("unknown request " + op);
  }

  Counters read_counters() const {
    Counters counters = read_aer_counters(gpu_);
    if (!quiet_) counters.merge(read_ras_counters(gpu_));
    return counters;
  }

  const Gpu gpu_;
  const Inventory& node_;
  Replies& replies_;
  bool quiet_ = false;
  PowerRequests power_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Json> requests_;
  std::optional<Clock::time_point> serving_since_;
};

// For a parent that ended in the middle of a power-control check.
void release_power(std::map<int, GpuServer>& servers) {
  for (auto& [index, server] : servers) {
    server.post({{"id", 0}, {"op", "release-power"}, {"arguments", nullptr}});
  }
  const auto began = Clock::now();
  for (const auto& [index, server] : servers) {
    while (server.has_taken_power() && since(began) < kMonitorPatience) {
      std::this_thread::sleep_for(2ms);
    }
  }
}

[[noreturn]] void serve_parent() {
  LineStream channel(kChannelFd);
  Replies replies(channel);
  // Read once, so that GPUs keep their numbers even if one vanishes.
  Inventory inventory = read_inventory();
  std::map<int, GpuServer> servers;

  // From here on the end of the channel ends this process, which leaves it time to tidy up.
  prctl(PR_SET_PDEATHSIG, 0);
  std::signal(SIGPIPE, SIG_IGN);
  while (!channel.ended()) {
    const auto line = channel.read_line(1h);
    if (!line) continue;
    const Json request = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (request.is_discarded()) break;  // the parent died in mid-line
    if (request.at("op") == "inventory") {
      replies.send(request, [&] { return Json(inventory); });
    } else if (request.at("op") == "adopt") {
      // The first request to a monitor that succeeds another, whose numbers it must keep.
      inventory = request.at("arguments");
    } else if (request.at("op") == "recover-power") {
      std::thread([&replies, request] {
        replies.send(request, [&] { return Json(recover_package(request.at("arguments"))); });
      }).detach();
    } else {
      const Gpu& gpu = inventory.find(request.at("gpu").dump());
      servers.try_emplace(gpu.index, gpu, inventory, replies).first->second.post(request);
    }
  }
  release_power(servers);
  _exit(0);  // a thread may be stuck in the library
}

}  // namespace
}  // namespace gpuqual::monitor

int main() {
  if (struct stat channel{};
      fstat(gpuqual::kChannelFd, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
    std::cerr << "gpuqual starts gpuqual-monitor itself; try `gpuqual info`.\n";
    return 2;
  }
  gpuqual::die_with_parent();
  gpuqual::monitor::serve_parent();
}
