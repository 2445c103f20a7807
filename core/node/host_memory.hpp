// How much more host memory this process can take without waking the OOM killer.
#pragma once

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// The least of what the kernel calls available and what each enclosing cgroup, of either version,
// has left. Zero if /proc/meminfo does not say. `root` is "/" outside tests.
uint64_t available_host_bytes(const sysfs::Path& root = "/");

// What a check may take on a GPU whose memory is the host's, while it runs on `all` at once. Half
// of what is available stays so, of the host and of the GPU's NUMA node alike.
uint64_t share_of_host_bytes(const Gpu& gpu, const std::vector<Gpu>& all,
                             const sysfs::Path& root = "/");

}  // namespace gpuqual
