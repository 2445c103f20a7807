#include "monitor/client/recovery.hpp"

#include "monitor/client/monitor_link.hpp"

namespace gpuqual {

std::vector<Recovery> recover_packages(const std::vector<std::string>& packages) {
  // Several writes, of which the first may have to wake the GPU.
  constexpr Seconds kPatience = 2 * kMonitorPatience;

  if (packages.empty()) return {};
  std::vector<Recovery> recoveries;
  recoveries.reserve(packages.size());
  for (const std::string& package : packages) {
    recoveries.push_back({Recovered::kFailed, package, "the driver did not answer in time"});
  }

  MonitorLink monitor;
  size_t awaited = recoveries.size();
  for (Recovery& recovery : recoveries) {
    monitor.post(std::nullopt, request::RecoverPower{.package = recovery.pci},
                 [&](const Answer<Recovery>& answer) {
                   --awaited;
                   recovery.message = answer.error;
                   if (answer.value) recovery = *answer.value;
                 });
  }
  for (const auto began = Clock::now(); awaited > 0 && since(began) < kPatience;) {
    monitor.receive(kPatience - since(began));
  }
  std::erase_if(recoveries, [](const Recovery& r) { return r.outcome == Recovered::kNothingLeft; });
  return recoveries;
}

}  // namespace gpuqual
