// The GPUs that Slurm has given to the job in which this process runs.
#pragma once

#include <optional>
#include <vector>

#include "core/model/inventory.hpp"

namespace gpuqual {

bool is_in_slurm_job();

// How many GPUs Slurm says that the job has on this node; 0 if it does not say.
size_t count_of_slurm_gpus();

// In PCI order. All that can be opened if Slurm names none, as at a site that does not count GPUs.
// Throws std::runtime_error if the job has none, or has one that the node never had.
std::vector<Gpu> gpus_of_slurm_job(const Inventory& node);

}  // namespace gpuqual
