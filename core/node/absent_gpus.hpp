// The GPUs and partitions that the PCI bus promises and KFD does not list.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// In PCI order, and not yet numbered.
std::vector<AbsentGpu> find_absent_gpus(const KfdTopology& kfd, const Profiles& profiles,
                                        const sysfs::Path& root);

}  // namespace gpuqual
