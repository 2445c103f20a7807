#include "runner/supervisor/bystanders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/node/kfd_topology.hpp"
#include "core/node/known_agents.hpp"

namespace gpuqual {
namespace {

// Those that a device cgroup hides count too, or a job that shares this run's GPUs would seem to be
// on every GPU. KFD gives a CPU the id 0, and refuses the id of a hidden GPU.
size_t count_gpus_of_host(const Inventory& node) {
  const auto is_gpu = [](const sysfs::Path& folder) {
    return read_number(folder / "gpu_id") != 0U;
  };
  const size_t listed = std::ranges::count_if(list_folder(sysfs::Path("/") / kKfdNodes), is_gpu);
  return std::max(listed, node.gpus.size() + node.unsupported.size()) - node.unsupported.size();
}

// On a host with one GPU, every job has a queue on every GPU.
bool may_be_agent(const GpuUser& user, const Inventory& node) {
  if (!looks_like_agent(user, node.gpus.size())) return false;
  if (is_known_agent(user)) return true;
  const size_t gpus = count_gpus_of_host(node);
  return gpus > 1 && looks_like_agent(user, gpus);
}

}  // namespace

// Only a device's first partition has sensors. A GPU without a reading is not known to be idle.
bool Bystanders::has_read_idle(const Gpu& gpu, double seconds) const {
  constexpr double kMostIdlePercent = 2;
  const Gpu& first = *std::ranges::find(node_.gpus, gpu.device_pci(), &Gpu::device_pci);
  const auto watch = sensors_.find(first.index);
  if (watch == sensors_.end()) return false;
  const std::vector<Sample> samples = watch->second.recent_samples();
  return !samples.empty() && std::ranges::all_of(samples, [&](const Sample& sample) {
    const std::optional<double> busy = sample.sensor(sensor::kBusy);
    return sample.time < samples.back().time - seconds || (busy && *busy <= kMostIdlePercent);
  });
}

bool Bystanders::is_idle_agent(const GpuUser& user, const Gpu& gpu) {
  // A job that has just started looks the same, but not for long.
  constexpr double kSecondsToWatch = 1;
  if (!may_be_agent(user, node_)) return false;
  if (agents_.contains({user.pid, gpu.index})) return has_read_idle(gpu, 0);
  const double first_seen = first_seen_.try_emplace(user.pid, recorder_.now()).first->second;
  if (recorder_.now() - first_seen < kSecondsToWatch || !has_read_idle(gpu, kSecondsToWatch))
    return false;
  agents_.emplace(user.pid, gpu.index);
  return true;
}

// Some agents start a new process for each sample.
void Bystanders::note_once(const GpuUser& user, const Gpu& gpu, const std::string& reason) {
  if (!noted_.insert(reason).second) return;
  recorder_.report(kind::kProcessIgnored, std::nullopt,
                   fmt::format("GPU {} has {}, which {}", gpu.index, describe({user}), reason));
}

std::vector<GpuUser> Bystanders::others_between_checks(const Gpu& gpu) {
  std::vector<GpuUser> others;
  for (const GpuUser& user : read_gpu_users(gpu)) {
    if (is_named_in(names_, user)) {
      note_once(user, gpu, "this run was told to ignore");
    } else if (is_idle_agent(user, gpu)) {
      note_once(user, gpu, "is idle on every GPU, as a monitoring agent is");
    } else {
      others.push_back(user);
    }
  }
  return others;
}

std::vector<GpuUser> Bystanders::others_during_check(const Gpu& gpu) const {
  std::vector<GpuUser> users = read_gpu_users(gpu);
  std::erase_if(users, [&](const GpuUser& user) {
    return is_named_in(names_, user) ||
           (agents_.contains({user.pid, gpu.index}) && may_be_agent(user, node_));
  });
  return users;
}

}  // namespace gpuqual
