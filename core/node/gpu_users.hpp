// Who uses a GPU, and its memory. KFD lists every process of the host, also inside a container.
#pragma once

#include <functional>

#include "core/base/clock.hpp"
#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

struct GpuUser {
  std::string pid;  // as the host knows it
  int queues = 0;
  int queues_elsewhere = 0;  // on other GPUs
  uint64_t vram_bytes = 0;
  size_t gpus_with_queues = 0;
};

// The processes that have a queue on the GPU, or more than a trifle of its memory. One that has
// merely started the runtime is listed against every GPU, and has neither.
std::vector<GpuUser> read_gpu_users(const Gpu& gpu, const sysfs::Path& root = "/");

// Whether it has what an agent that reads hardware counters has: a queue on each of the node's
// `gpus`, the runtime's own queue beside it, and a trifle of memory.
bool looks_like_agent(const GpuUser& user, size_t gpus);

// Whether one of `names` is its pid, or its name as `ps -o comm` has it.
bool is_named_in(const std::vector<std::string>& names, const GpuUser& user,
                 const sysfs::Path& root = "/");

// "process 4711 (python3) with 2 queues and 1024 MiB"
std::string describe(const std::vector<GpuUser>& users, const sysfs::Path& root = "/");

// If not, as in a container, the driver's numbers are not those of the processes here.
bool shares_pids_with_host(const sysfs::Path& root = "/");

struct OwnerlessVram {
  std::optional<int64_t> bytes;  // the driver's own share included
  std::string why_unknown;
};

// Of the whole device that `gpu` is part of; `all` has its other partitions. It can block on a
// hung GPU, but wakes none.
OwnerlessVram read_ownerless_vram(const Gpu& gpu, const std::vector<Gpu>& all,
                                  const sysfs::Path& root = "/");

// The most that the driver is expected to keep for itself.
int64_t driver_vram_allowance(const Gpu& gpu);

// The driver wipes the memory of a process that has ended, and counts it as used until then.
constexpr Seconds kTimeToWipe = 3s;

// Reads until the figure is unknown or at most `allowed`, or has not fallen for `patience`.
OwnerlessVram await_vram_release(const std::function<OwnerlessVram()>& read, int64_t allowed,
                                 Seconds patience = kTimeToWipe);

GPUQUAL_DECLARE_JSON(OwnerlessVram);

}  // namespace gpuqual
