// Environment variables that mislead the ROCm runtime in the user's own programs.
#pragma once

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// As this process was started, and so before it replaced the visibility masks with its own.
std::optional<TextMap> starting_environment(const sysfs::Path& root = "/");

// One sentence for each mistake. `gpus` are all that this process can use.
std::vector<std::string> environment_mistakes(const TextMap& environment,
                                              const std::vector<Gpu>& gpus);

}  // namespace gpuqual
