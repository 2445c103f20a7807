// What names a card and its host, as a vendor would ask for it. `root` is "/" outside tests.
#pragma once

#include <optional>
#include <string>

#include "core/model/gpu.hpp"
#include "core/model/host_facts.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// None for the fillers that firmware gives in place of a number, such as "N/A" or zeros.
std::optional<std::string> real_label(const std::optional<std::string>& text);

// The firmware's name for the nearest slot above the device.
std::optional<std::string> read_pcie_slot(const std::string& pci, const sysfs::Path& root = "/");

// The serial, part number and slot of an AMD GPU whose profile is applied. It wakes no GPU.
void read_card_identity(Gpu& gpu, const sysfs::Path& root = "/");

HostFacts read_host_facts(const sysfs::Path& root = "/");

// Of the installation in ROCM_PATH, or else in /opt/rocm. A distribution's ROCm has none.
std::optional<std::string> read_rocm_version(const sysfs::Path& root = "/");

}  // namespace gpuqual
