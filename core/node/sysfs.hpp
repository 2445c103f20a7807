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

// After a failed resume, the kernel refuses every use of the device.
inline bool has_failed_to_resume(const Path& device) {
  return read_text(device / "power/runtime_status") == "error";
}

// Whether `file` says `value` for any of the device's display connectors.
inline bool any_connector(const Path& device, const char* file, const char* value) {
  for (const Path& card : list_folder(device / "drm")) {
    for (const Path& connector : list_folder(card)) {
      if (read_text(connector / file) == value) return true;
    }
  }
  return false;
}

}  // namespace gpuqual::sysfs
