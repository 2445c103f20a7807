// The AMD GPUs of this machine: KFD's list, joined with the PCI bus and the SKU profiles.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/node/sysfs.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// No device is opened, so no GPU is woken.
Inventory read_amd_inventory(const Profiles& profiles, const sysfs::Path& root = "/");

// In PCI order, and not yet numbered.
std::vector<AbsentGpu> find_absent_gpus(const KfdTopology& kfd, const Profiles& profiles,
                                        const sysfs::Path& root);

}  // namespace gpuqual
