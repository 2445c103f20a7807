#include "runner/watch/job_probe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/judge/watch/job_sensors.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/supervisor/virtual_node.hpp"
#include "runner/watch/process_stat.hpp"

namespace gpuqual::watch {
namespace {

// Listing NVIDIA's processes takes a lock of the driver, and finding a family reads all of /proc.
constexpr double kSecondsBetweenCostlyLooks = 2;

bool is_due_again(std::optional<double>& last, double now) {
  if (last && now < *last + kSecondsBetweenCostlyLooks) return false;
  last = now;
  return true;
}

}  // namespace

JobProbe::JobProbe(const std::vector<Gpu>& gpus, std::optional<int> leader, MonitorLink& monitor)
    : leader_(leader), monitor_(monitor) {
  for (const Gpu& gpu : gpus) {
    const Gpu& first = *std::ranges::find(gpus, gpu.device_pci(), &Gpu::device_pci);
    devices_[first.index].partitions.push_back(gpu);
  }
}

void JobProbe::list_processes(int gpu, Device& device, double now) {
  if (device.partitions.front().is_amd()) {
    device.listed.clear();
    for (const Gpu& partition : device.partitions) {
      for (const GpuProcess& process : read_amd_processes(partition))
        device.listed.push_back(process);
    }
    device.was_ever_listed = true;
  } else if (!device.is_asking && is_due_again(device.asked, now)) {
    device.is_asking = true;
    monitor_.post(gpu, request::ListProcesses(),
                  [&device](const Answer<std::vector<GpuProcess>>& answer) {
                    device.is_asking = false;
                    if (answer.value) device.listed = *answer.value;
                    device.was_ever_listed = device.was_ever_listed || !device.listed.empty();
                  });
  }
}

bool JobProbe::belongs_to_job(int pid) const {
  constexpr int kDeepestFamily = 100;
  for (int depth = 0; leader_ && pid != leader_; ++depth) {
    const std::optional<ProcessStat> stat = read_process_stat(pid);
    if (!stat || depth == kDeepestFamily) return false;
    pid = stat->group == leader_ ? stat->group : stat->parent;
  }
  return true;
}

void JobProbe::find_holders(double now) {
  if (!is_due_again(holders_sought_, now)) return;
  holders_.clear();
  for (const Process& process : process_family(*leader_)) {
    if (has_gpu_open(process.pid)) holders_.push_back(process.pid);
  }
}

void JobProbe::attribute(Device& device, bool job_is_listed, double seconds) {
  // In a container the driver gives the host's numbers, and NVML may give none. Any process on the
  // GPU may then be the job's, if the job has a GPU open.
  const bool takes_strangers = !leader_ || (!job_is_listed && !holders_.empty());
  std::vector<GpuProcess> own;
  for (const GpuProcess& process : device.listed) {
    if (process.name ? belongs_to_job(process.pid) : takes_strangers) own.push_back(process);
  }
  const bool is_unlisted = !device.was_ever_listed && takes_strangers;
  device.is_in_use = !own.empty() || is_unlisted;
  device.local_pids.clear();
  for (const GpuProcess& process : own) {
    if (process.name) device.local_pids.push_back(process.pid);
  }
  const bool is_guessed = leader_ && device.is_in_use && device.local_pids.empty();
  if (is_guessed) device.local_pids = holders_;
  if (!own.empty() && (own.size() < device.listed.size() || (is_guessed && own.size() > 1)))
    device.was_shared = true;

  std::map<std::string, double>& sensors = device.sensors = {};
  if (is_unlisted && !leader_) return;
  sensors[sensor::kProcesses] = static_cast<double>(is_unlisted ? 1 : own.size());
  const std::map<int, uint64_t> evicted_before = std::exchange(device.evicted_ms, {});
  if (!device.is_in_use) return;
  const int pid = device.local_pids.empty() ? own.front().pid : std::ranges::min(device.local_pids);
  sensors[sensor::kPid] = pid;
  if (leader_) {
    sensors[sensor::kJob] = *leader_;
  } else if (const auto stat = read_process_stat(pid); stat && !device.local_pids.empty()) {
    // A shell gives each job a group, whereas launchers such as torchrun give each rank a session.
    const auto parent = read_process_stat(stat->parent);
    const bool is_shell = parent && (parent->name.ends_with("sh") || stat->parent == 1);
    sensors[sensor::kJob] = is_shell ? stat->group : stat->parent;
  }
  for (const GpuProcess& process : own) {
    if (process.is_on_other_gpus || (is_guessed && devices_.size() > 1))
      sensors[sensor::kOnOtherGpus] = 1;
    if (process.copy_queues) sensors[sensor::kCopyQueues] += *process.copy_queues;
    if (!process.evicted_ms) continue;
    device.evicted_ms[process.pid] = *process.evicted_ms;
    const auto before = evicted_before.find(process.pid);
    if (before == evicted_before.end() || before->second > *process.evicted_ms) continue;
    const double percent = static_cast<double>(*process.evicted_ms - before->second) / 10 / seconds;
    sensors[sensor::kEvicted] = std::max(sensors[sensor::kEvicted], std::min(percent, 100.0));
  }
}

void JobProbe::add_activity(double now) {
  // A virtual GPU is made of threads in the job's own process.
  static const std::string kEmulator = current_virtual_node() ? "vnode-" : "";
  std::map<int, std::optional<Activity>> seen;
  for (auto& [gpu, device] : devices_) {
    std::optional<Activity> sum;
    for (const int pid : device.local_pids) {
      if (!seen.contains(pid))
        seen[pid] = threads_.try_emplace(pid, pid, kEmulator).first->second.look(now);
      if (const std::optional<Activity>& own = seen[pid]) (sum ? *sum : sum.emplace()) += *own;
    }
    if (!sum) continue;
    if (sum->wakeups) device.sensors[sensor::kWakeups] = std::ceil(*sum->wakeups);
    device.sensors[sensor::kWorking] = sum->working;
    device.sensors[sensor::kSpinning] = sum->spinning;
    device.sensors[sensor::kWaiting] = sum->waiting;
    device.sensors[sensor::kStopped] = sum->stopped;
  }
  std::erase_if(threads_, [&](const auto& entry) { return !seen.contains(entry.first); });
}

void JobProbe::look(double now) {
  bool job_is_listed = false;
  bool has_strangers = false;
  for (auto& [gpu, device] : devices_) {
    list_processes(gpu, device, now);
    has_strangers = has_strangers || !device.was_ever_listed;
    for (const GpuProcess& process : device.listed) {
      has_strangers = has_strangers || !process.name;
      job_is_listed = job_is_listed || (process.name && belongs_to_job(process.pid));
    }
  }
  if (leader_ && !job_is_listed && has_strangers) find_holders(now);
  const double seconds = std::max(now - std::exchange(looked_, now), 1e-3);
  for (auto& [gpu, device] : devices_) attribute(device, job_is_listed, seconds);
  add_activity(now);
}

void JobProbe::annotate(Sample& sample) const {
  const auto device = devices_.find(sample.gpu);
  if (device == devices_.end()) return;
  sample.sensors.insert(device->second.sensors.begin(), device->second.sensors.end());
}

}  // namespace gpuqual::watch
