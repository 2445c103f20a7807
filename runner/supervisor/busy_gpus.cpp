#include "runner/supervisor/busy_gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace gpuqual {

KernelLog::Suppression suppress_other_jobs(KernelLog& log, const std::optional<std::string>& pci) {
  return log.suppress(pci, {kind::kPageFault, kind::kIllegalInstruction, kind::kOversubscribed});
}

bool BusyGpus::someone_may_be_leaving(const std::vector<Gpu>& gpus, Seconds waited) {
  // The driver lists a process, without its queues, until a worker thread gets round to it.
  constexpr Seconds kTimeToBeUnlisted = 10s;
  for (const Gpu& gpu : gpus) {
    const auto known = uses_.find(gpu.index);
    for (const GpuUser& user : bystanders_.others_between_checks(gpu)) {
      const auto is_it = [&](const GpuUser& other) { return other.pid == user.pid; };
      const bool is_new = known == uses_.end() || std::ranges::none_of(known->second.users, is_it);
      if (is_new && waited < (user.queues > 0 ? kTimeToLeave : kTimeToBeUnlisted)) return true;
    }
  }
  return false;
}

void BusyGpus::remember(const Gpu& gpu, std::vector<GpuUser> users) {
  if (users.empty()) {
    uses_.erase(gpu.index);
    return;
  }
  Use& use = uses_[gpu.index];
  use.users = std::move(users);
  if (!use.suppression) use.suppression = suppress_other_jobs(log_, gpu.device_pci());
}

std::optional<std::string> BusyGpus::why_left_alone(const std::vector<Gpu>& gpus) {
  for (const Gpu& gpu : gpus) {
    const auto use = uses_.find(gpu.index);
    if (use == uses_.end()) continue;
    std::string reason =
        fmt::format("GPU {} is in use by {}", gpu.index, describe(use->second.users));
    if (!std::exchange(use->second.reported, true))
      recorder_.report(kind::kGpuBusy, gpu.pci, reason);
    return reason;
  }
  return std::nullopt;
}

// A process with queues on several GPUs may be this run's, for another GPU.
bool BusyGpus::is_shared(const Gpu& gpu) const {
  const std::vector<GpuUser> users = bystanders_.others_during_check(gpu);
  return std::ranges::count_if(users, [](const GpuUser& user) {
           return user.queues > 0 && user.queues_elsewhere == 0;
         }) > 1;
}

}  // namespace gpuqual
