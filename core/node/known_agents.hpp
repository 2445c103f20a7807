// The monitoring agents that gpuqual knows by name, for where their queues alone prove nothing.
#pragma once

#include "core/node/gpu_users.hpp"

namespace gpuqual {

// AMD's data centre daemon, and the program that its metrics exporter starts for each sample.
inline bool is_known_agent(const GpuUser& user, const sysfs::Path& root = "/") {
  return looks_like_agent(user, 1) && is_named_in({"rdcd", "rocpctl"}, user, root);
}

}  // namespace gpuqual
