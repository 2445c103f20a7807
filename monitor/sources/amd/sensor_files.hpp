// amdgpu's sensors in sysfs, which are also what rocm-smi reads. Each read goes to the power
// firmware and can block, so only the monitor uses them.
#pragma once

#include "core/node/sysfs.hpp"

namespace gpuqual {

class SensorFiles {
 public:
  explicit SensorFiles(sysfs::Path device);

  // In the file's own unit: hertz, microwatts or millidegrees.
  std::optional<double> hwmon(const std::string& file) const;

  // The starred line of a table such as pp_dpm_sclk.
  std::optional<double> clock_mhz(const std::string& table) const;

  // Zero if the table has a line that is no level.
  size_t count_levels(const std::string& table) const;
  std::optional<double> busy_percent() const;

  // Whether the driver offers the temperature or the clock, and then fails the read.
  bool a_read_fails() const;

 private:
  sysfs::Path device_;
  std::vector<sysfs::Path> hwmon_;
};

}  // namespace gpuqual
