// The /dev, /proc and /sys files of a node.
#pragma once

#include <string>

#include "emulator/node/config.hpp"
#include "emulator/sysfs/folder.hpp"

namespace gpuqual::vnode {

// Writes all of them under `directory`.
void write_tree(const std::string& directory, const NodeConfig& config);

// Removes what the PCI core and the driver remove when a device has left the bus.
void remove_device_files(const std::string& directory, const NodeConfig& config, int gpu);

// What the kernel shows of itself, and of the amdgpu module if that is loaded.
void write_host_files(const Folder& root, const NodeConfig& config);

// A device and the bridges above it, as they are before a driver takes it. Returns its folder.
Folder write_pci_path(const Folder& root, const NodeConfig& config, int gpu);

// The root port of a device that is not on the bus.
void write_empty_slot(const Folder& root, const NodeConfig& config, int gpu);

void write_kfd_topology(const Folder& topology, const NodeConfig& config);

}  // namespace gpuqual::vnode
