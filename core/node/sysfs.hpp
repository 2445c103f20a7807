// A PCI device's folder in sysfs.
#pragma once

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace gpuqual::sysfs {

using Path = std::filesystem::path;

// `root` is "/" outside tests.
inline Path pci_device(const std::string& pci, const Path& root = "/") {
  return root / "sys/bus/pci/devices" / pci;
}

// Whether runtime power management has the device without power, or is changing that.
inline bool may_be_asleep(const Path& device) {
  const auto status = read_text(device / "power/runtime_status");
  return status == "suspended" || status == "suspending" || status == "resuming";
}

}  // namespace gpuqual::sysfs
