// Settings of the host and the user that leave its GPUs usable, but slower or less well watched.
#pragma once

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// One sentence for each amdgpu parameter whose value does harm.
std::vector<std::string> harmful_parameters(const TextMap& parameters);

// The kernel's word for it: identity, DMA or DMA-FQ; or "off". None if it does not say.
std::optional<std::string> iommu_mode(const Gpu& gpu, const sysfs::Path& root = "/");

// The value of kernel.numa_balancing: 0 for a kernel without it, none if it cannot be read.
std::optional<uint64_t> numa_balancing(const sysfs::Path& root = "/");

// As this process was started, and so before it replaced the visibility masks with its own.
std::optional<TextMap> starting_environment(const sysfs::Path& root = "/");

// One sentence for each mistake. `gpus` are all that this process can use.
std::vector<std::string> environment_mistakes(const TextMap& environment,
                                              const std::vector<Gpu>& gpus);

}  // namespace gpuqual
