#include "core/node/gpu_processes.hpp"

#include <fmt/format.h>

#include "core/base/json.hpp"
#include "core/node/gpu_users.hpp"

namespace gpuqual {

std::vector<GpuProcess> read_amd_processes(const Gpu& gpu, const sysfs::Path& root) {
  std::vector<GpuProcess> processes;
  for (const GpuUser& user : read_gpu_users(gpu, root)) {
    const sysfs::Path folder = root / "sys/class/kfd/kfd/proc" / user.pid;
    int copy_queues = 0;
    for (const sysfs::Path& queue : list_folder(folder / "queues")) {
      // Type 0 is a compute queue.
      copy_queues += read_number(queue / "type") > 0U && read_number(queue / "gpuid") == gpu.kfd_id;
    }
    const auto pid = static_cast<int>(parse_number(user.pid).value_or(0));
    processes.push_back(
        {.pid = pid,
         .name = local_name_of(pid, root),
         .memory_bytes = user.vram_bytes,
         .queues = user.queues,
         .copy_queues = copy_queues,
         .evicted_ms = read_number(folder / fmt::format("stats_{}/evicted_ms", gpu.kfd_id)),
         .is_on_other_gpus = user.queues_elsewhere > 0});
  }
  return processes;
}

bool has_gpu_open(int pid, const sysfs::Path& root) {
  std::error_code gone;
  for (std::filesystem::directory_iterator file(root / "proc" / std::to_string(pid) / "fd", gone),
       end;
       file != end; file.increment(gone)) {
    const std::string target = read_symlink(file->path(), gone);
    if (target.ends_with("/dev/kfd") || target.find("/dev/nvidia") != std::string::npos)
      return true;
  }
  return false;
}

std::optional<std::string> local_name_of(int pid, const sysfs::Path& root) {
  if (!shares_pids_with_host(root) && !has_gpu_open(pid, root)) return std::nullopt;
  return read_text(root / "proc" / std::to_string(pid) / "comm");
}

std::string describe(const GpuProcess& process) {
  std::string text =
      fmt::format("{} ({})", process.pid, process.name.value_or("by the host's count"));
  if (process.queues) text += ", " + counted(*process.queues, "queue");
  if (process.memory_bytes) text += fmt::format(", {} MiB", *process.memory_bytes >> 20);
  return text;
}

GPUQUAL_JSON_FIELDS(GpuProcess, pid, name, memory_bytes, queues, copy_queues, evicted_ms,
                    is_on_other_gpus)

}  // namespace gpuqual
