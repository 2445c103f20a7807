// gpuqual-monitor: answers requests for inventory, sensors and controls on its channel.
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "monitor/server/gpu_server.hpp"

namespace gpuqual::monitor {
namespace {

// For a parent that ended in the middle of a power-control check.
void release_power(std::map<int, GpuServer>& servers) {
  for (auto& [index, server] : servers) {
    server.post({.request = request::ReleasePower()});
  }
  const auto began = Clock::now();
  for (const auto& [index, server] : servers) {
    while (server.has_taken_power() && since(began) < kMonitorPatience) {
      std::this_thread::sleep_for(2ms);
    }
  }
}

[[noreturn]] void serve_parent(SensorChoice choice) {
  LineStream channel(kChannelFd);
  Replies replies(channel);
  const Sensors sensors(platform_sources(choice));
  Inventory inventory;
  std::map<int, GpuServer> servers;

  std::signal(SIGPIPE, SIG_IGN);
  // It is the end of the channel that ends this process, which leaves it time to tidy up.
  while (!channel.ended()) {
    const auto line = channel.read_line(1h);
    if (!line) continue;
    const Json json = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (json.is_discarded()) break;  // the parent died in mid-line
    const RequestLine asked = json;
    if (const auto* read = std::get_if<request::ReadInventory>(&asked.request)) {
      die_with_parent();  // a driver that blocks would keep this thread from the channel
      replies.send(asked.id, [&] { return inventory = sensors.inventory(read->profiles); });
      prctl(PR_SET_PDEATHSIG, 0);
    } else if (const auto* adopt = std::get_if<request::AdoptInventory>(&asked.request)) {
      inventory = adopt->node;
      replies.send(asked.id, [] { return nullptr; });
    } else if (const auto* recover = std::get_if<request::RecoverPower>(&asked.request)) {
      std::thread([&replies, id = asked.id, package = recover->package] {
        replies.send(id, [&] { return recover_package(package); });
      }).detach();
    } else if (std::holds_alternative<request::AwaitSensors>(asked.request)) {
      std::thread([&replies, &sensors, id = asked.id] {
        replies.send(id, [&] { return sensors.await_source(); });
      }).detach();
    } else {
      const Gpu& gpu = inventory.find(std::to_string(asked.gpu.value()));
      servers.try_emplace(gpu.index, gpu, inventory, sensors, replies).first->second.post(asked);
    }
  }
  release_power(servers);
  _exit(0);  // a thread may be stuck in the library
}

}  // namespace
}  // namespace gpuqual::monitor

int main(int argc, char** argv) {
  if (struct stat channel{};
      fstat(gpuqual::kChannelFd, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
    std::cerr << "gpuqual starts gpuqual-monitor itself; try `gpuqual info`.\n";
    return 2;
  }
  gpuqual::monitor::serve_parent(gpuqual::parse_sensors(argc > 1 ? argv[1] : "auto"));
}
