#include "monitor/sources/amd/sensor_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "core/base/text.hpp"

namespace gpuqual {

SensorFiles::SensorFiles(sysfs::Path device)
    : device_(std::move(device)), hwmon_(list_folder(device_ / "hwmon")) {}

std::optional<double> SensorFiles::hwmon(const std::string& file) const {
  return hwmon_.empty() ? std::nullopt : read_number(hwmon_.front() / file);
}

std::optional<double> SensorFiles::clock_mhz(const std::string& table) const {
  // "1: 800Mhz *", or "S: 133Mhz *" in deep sleep.
  for (const std::string& line : split(read_text(device_ / table).value_or(""), "\n")) {
    int mhz = 0;
    if (line.ends_with('*') && std::sscanf(line.c_str(), "%*[^:]: %6d", &mhz) == 1 && mhz >= 0)
      return mhz;
  }
  return std::nullopt;
}

size_t SensorFiles::count_levels(const std::string& table) const {
  const auto lines = split(read_text(device_ / table).value_or(""), "\n");
  const auto is_level = [](const std::string& line) {
    return std::isdigit(static_cast<unsigned char>(line.front())) != 0;
  };
  return std::ranges::all_of(lines, is_level) ? lines.size() : 0;
}

bool SensorFiles::a_read_fails() const {
  const auto fails = [](const sysfs::Path& file) {
    return access(file.c_str(), R_OK) == 0 && !read_text(file);
  };
  return fails(device_ / "pp_dpm_sclk") ||
         (!hwmon_.empty() && !hwmon("temp1_input") && !hwmon("temp2_input") &&
          (fails(hwmon_.front() / "temp1_input") || fails(hwmon_.front() / "temp2_input")));
}

std::optional<double> SensorFiles::busy_percent() const {
  const auto percent = read_number(device_ / "gpu_busy_percent");
  return percent <= 100U ? percent : std::nullopt;
}

}  // namespace gpuqual
