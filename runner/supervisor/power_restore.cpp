#include "runner/supervisor/power_restore.hpp"

#include <set>

#include "core/base/json.hpp"
#include "core/base/lists.hpp"
#include "core/node/power/state_folder.hpp"
#include "monitor/client/monitor_link.hpp"

namespace gpuqual {
namespace {

// Returns the packages for which the run's monitor is stuck, and so may still hold the lock.
std::set<std::string> release_in_monitor(const std::vector<Gpu>& gpus, MonitorLink& monitor) {
  const auto awaited = std::make_shared<std::set<std::string>>();
  for (const Gpu& gpu : gpus) {
    awaited->insert(gpu.package);
    monitor.post(
        gpu.index, request::ReleasePower(),
        [awaited, package = gpu.package](const auto& /*answer*/) { awaited->erase(package); });
  }
  for (const auto began = Clock::now(); !awaited->empty() && since(began) < kMonitorPatience;) {
    monitor.receive(kMonitorPatience - since(began));
  }
  return *awaited;
}

}  // namespace

std::vector<Finding> restore_earlier_runs() {
  return list_of<Finding>(recover_packages(recorded_packages(state_folder())),
                          [](const Recovery& recovery) {
                            const bool failed = recovery.outcome == Recovered::kFailed;
                            return make_finding(kind::kPowerChanged, recovery.pci, recovery.message,
                                                failed ? Severity::kWarn : Severity::kInfo);
                          });
}

void restore_after(const Phase& phase, RunContext& context) {
  if (!context.options.checks.allow_power_control) return;
  std::vector<Gpu> gpus;
  for (const Job& job : phase) {
    if (job.checks.front().scope != Scope::kPackage) return;
    gpus.push_back(context.gpu(*job.gpu));
  }
  const std::set<std::string> stuck = release_in_monitor(gpus, context.monitor);

  std::vector<std::string> packages = recorded_packages(state_folder());
  std::erase_if(packages, [&](const std::string& package) {
    return std::ranges::none_of(gpus, [&](const Gpu& g) { return g.package == package; });
  });
  for (const Recovery& recovery : recover_packages(packages)) {
    if (recovery.outcome == Recovered::kFailed) {
      context.recorder.report(kind::kPowerControl, recovery.pci, recovery.message);
    } else if (recovery.outcome == Recovered::kInUse && stuck.contains(recovery.pci)) {
      context.recorder.report(kind::kPowerControl, recovery.pci,
                              "the driver does not answer, so the settings may not be restored");
    }
  }
}

std::vector<Recovery> recover_packages(const std::vector<std::string>& packages) {
  // Several writes, of which the first may have to wake the GPU.
  constexpr Seconds kPatience = 2 * kMonitorPatience;

  if (packages.empty()) return {};
  auto recoveries = list_of<Recovery>(packages, [&](const std::string& package) {
    return Recovery{Recovered::kFailed, package, "the driver did not answer in time"};
  });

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
