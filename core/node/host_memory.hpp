// How much more host memory this process can take without waking the OOM killer.
#pragma once

#include "core/node/sysfs.hpp"

namespace gpuqual {

// The least of what the kernel calls available and what each enclosing cgroup, of either version,
// has left. Zero if /proc/meminfo does not say. `root` is "/" outside tests.
uint64_t available_host_bytes(const sysfs::Path& root = "/");

}  // namespace gpuqual
