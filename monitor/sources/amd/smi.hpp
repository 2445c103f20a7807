// Starting rocm-smi, and finding a GPU in it.
#pragma once

#include <rocm_smi/rocm_smi.h>

#include <optional>

#include "core/model/gpu.hpp"

namespace gpuqual::monitor {

// Starts the library on first use, since that can wake a GPU. Version 5.2 fails on a node with an
// MI300, which has no voltage label, and on one where its lock in /dev/shm is stale.
bool start_smi();

// rocm-smi's number for the GPU with this PCI address. None if it cannot be asked about that GPU.
std::optional<uint32_t> smi_index(const Gpu& gpu);

// Most readings would wake a GPU in runtime suspend.
bool is_suspended(const Gpu& gpu);

}  // namespace gpuqual::monitor
