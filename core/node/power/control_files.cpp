#include "core/node/power/control_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

constexpr const char* kLevelFile = "power_dpm_force_performance_level";
constexpr const char* kEngineLevelsFile = "pp_dpm_sclk";
constexpr const char* kEngineRangeFile = "pp_od_clk_voltage";
constexpr uint64_t kMicrowattsPerWatt = 1'000'000;

void write_control(const sysfs::Path& file, const std::string& text) {
  const std::string what = fmt::format("writing '{}' to {}", text, file.string());
  // As the driver leaves some files of a virtual function. Root too would be denied.
  if (struct stat status{}; stat(file.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) == 0) {
    throw SettingRefused(what + ": the driver has made it read-only");
  }
  const std::string line = text + '\n';
  const int fd = open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  const int error = fd >= 0 && write(fd, line.data(), line.size()) >= 0 ? 0 : errno;
  if (fd >= 0) close(fd);
  if (error == 0) return;
  if (error == EINVAL || error == EOPNOTSUPP || error == ENOSYS || error == ENOENT) {
    throw SettingRefused(what + ": " + std::generic_category().message(error));
  }
  throw std::system_error(error, std::generic_category(), what);
}

std::optional<int> read_watts(const sysfs::Path& file) {
  const auto microwatts = read_number(file);
  if (microwatts.value_or(0) == 0 || microwatts > UINT32_MAX)
    return std::nullopt;  // the driver's width
  return *microwatts / kMicrowattsPerWatt;
}

// The limits in force. Newer drivers show them only here, and the hardware's in the table of
// levels. Old ones repeat that table here, under another heading.
std::optional<std::vector<int>> read_engine_range(const sysfs::Path& file) {
  int low = 0;
  int high = 0;
  const std::string text = read_text(file).value_or("");
  if (std::sscanf(text.c_str(), "OD_SCLK: 0: %6d%*s 1: %6d", &low, &high) != 2) return std::nullopt;
  return std::vector{low, high};
}

}  // namespace

sysfs::Path ControlFiles::hwmon() const {
  const std::vector<sysfs::Path> folders = list_folder(device_ / "hwmon");
  return folders.empty() ? device_ / "hwmon" : folders.front();
}

// Neither the `S:` line nor the present clock between the ends of a range is a level.
std::vector<int> ControlFiles::engine_mhz() const {
  if (const auto range = stepless_ ? read_engine_range(device_ / kEngineRangeFile) : std::nullopt) {
    return *range;
  }
  std::vector<int> levels;
  for (const std::string& line : split(read_text(device_ / kEngineLevelsFile).value_or(""), "\n")) {
    if (int mhz = 0; std::sscanf(line.c_str(), "%*u: %6d", &mhz) == 1) levels.push_back(mhz);
  }
  if (stepless_ && !levels.empty()) return {levels.front(), levels.back()};
  return levels;
}

PowerControls ControlFiles::read() const {
  PowerControls controls{.stepless = stepless_,
                         .engine_mhz = engine_mhz(),
                         .lowest_cap_watts = read_watts(hwmon() / "power1_cap_min").value_or(0),
                         .default_cap_watts = read_watts(hwmon() / "power1_cap_default")};
  PowerSettings& settings = controls.settings;
  settings.level = read_text(device_ / kLevelFile);
  if (stepless_ && !controls.engine_mhz.empty() &&
      (settings.level == kManualLevel || settings.level == kDeterminismLevel)) {
    settings.clock_limit_mhz = controls.engine_mhz.back();
  }
  settings.cap_watts = read_watts(hwmon() / "power1_cap");  // 0 on the second die of an MI250
  return controls;
}

void ControlFiles::apply(const PowerSettings& wanted) const {
  const PowerSettings now = read().settings;
  if (wanted.cap_watts && wanted.cap_watts != now.cap_watts) {
    write_control(hwmon() / "power1_cap", std::to_string(*wanted.cap_watts * kMicrowattsPerWatt));
  }
  if (!wanted.level) return;
  if (!wanted.clock_limit_mhz) {
    if (wanted.level != now.level) write_control(device_ / kLevelFile, *wanted.level);
  } else if (wanted.level != now.level || wanted.clock_limit_mhz != now.clock_limit_mhz) {
    limit_clock(*wanted.level, *wanted.clock_limit_mhz);
  }
}

void ControlFiles::limit_clock(const std::string& level, int mhz) const {
  // Only at auto does the driver show the whole range; other levels inherit the limits they find.
  write_control(device_ / kLevelFile, kAutoLevel);
  const std::vector<int> levels = engine_mhz();
  if (levels.empty() || mhz < levels.front()) {
    throw SettingRefused(fmt::format("{} has no clock as low as {} MHz", kEngineLevelsFile, mhz));
  }
  write_control(device_ / kLevelFile, level);
  if (!stepless_) {
    std::vector<std::string> allowed;
    for (size_t i = 0; i < levels.size() && levels[i] <= mhz; ++i) {
      allowed.push_back(std::to_string(i));
    }
    return write_control(device_ / kEngineLevelsFile, join(allowed, " "));
  }
  const sysfs::Path range = device_ / kEngineRangeFile;
  write_control(range, fmt::format("s 0 {}", levels.front()));
  write_control(range, fmt::format("s 1 {}", mhz));
  write_control(range, "c");
  // The driver keeps the edit for good, and would apply it again at anyone's next commit.
  write_control(range, fmt::format("s 1 {}", levels.back()));
}

}  // namespace gpuqual
