// The AMD GPUs of this machine: KFD's list, joined with the PCI bus and the SKU profiles.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// It opens no device, and so wakes no GPU.
Inventory read_amd_inventory(const Profiles& profiles, const sysfs::Path& root = "/");

}  // namespace gpuqual
