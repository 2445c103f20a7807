// The partitions of an MI300 or MI350, each of which the driver lists as a GPU.
#pragma once

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// `kind` is "compute" or "memory". Empty where the device has no mode, or cannot tell it.
std::string read_partition_mode(const sysfs::Path& device, const std::string& kind);

// How many GPUs the device of `gpu` should add to `all`. A guest may rightly have been given one.
int partitions_due(const Gpu& gpu, const std::vector<Gpu>& all);

// The place of `gpu` among a runtime's devices, given their `addresses` and the GPUs that it was
// left to see, in its order. Most versions of HIP give every partition the function number 0.
std::optional<int> find_in_runtime(const Gpu& gpu, const std::vector<std::string>& addresses,
                                   const std::vector<Gpu>& exposed);

// Its part of the memory. The driver can be set to offer every partition all of a memory partition,
// which they then cannot all take.
uint64_t own_memory_bytes(const Gpu& gpu, const sysfs::Path& root = "/");

}  // namespace gpuqual
