// amdgpu's power controls in sysfs. Each access goes to the power firmware and can block, so only
// the monitor uses them.
//
// Not through rocm-smi: it gives a refusal and a missing permission the same status, refuses to set
// clocks in a virtual machine, and waits for a lock that a hung process may hold, which would keep
// settings from being restored.
#pragma once

#include <stdexcept>

#include "core/model/gpu.hpp"
#include "core/node/power/settings.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// The driver does not take this setting on this GPU. Other errors are std::system_error.
struct SettingRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class ControlFiles {
 public:
  ControlFiles(sysfs::Path device, bool stepless)
      : device_(std::move(device)), stepless_(stepless) {}

  PowerControls read() const;

  // Writes only the parts that are not in force already.
  void apply(const PowerSettings& wanted) const;

 private:
  sysfs::Path hwmon() const;
  std::vector<int> engine_mhz() const;
  void limit_clock(const std::string& level, int mhz) const;

  sysfs::Path device_;
  bool stepless_;
};

}  // namespace gpuqual
