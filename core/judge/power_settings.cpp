#include "core/judge/power_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Sites cap their GPUs to save energy, by up to a third. Below that a GPU is not fit for its work.
constexpr double kFailingShareOfCap = 0.6;

// Of each key, the last entry that is for this SKU holds.
IntendedPower intended_for(const Gpu& gpu, const Site& site) {
  IntendedPower intended;
  if (!site.config) return intended;
  for (const IntendedPower& entry : site.config->power) {
    if (!entry.skus.empty() && std::ranges::count(entry.skus, gpu.sku) == 0) continue;
    if (entry.cap_watts) intended.cap_watts = entry.cap_watts;
    if (entry.level) intended.level = entry.level;
  }
  return intended;
}

bool pins_lowest_clock(const std::string& level) {
  return level == "low" || level == "profile_min_sclk" || level == "profile_min_mclk";
}

}  // namespace

std::vector<Finding> judge_power_settings(const Gpu& gpu, const Site& site) {
  std::vector<Finding> findings;
  const auto add = [&](const std::string& what, bool fails) {
    findings.push_back(make_finding(kind::kPowerLimited, gpu.device_pci(),
                                    fmt::format("GPU {} has {}", gpu.index, what),
                                    fails ? Severity::kFail : Severity::kWarn));
  };
  const IntendedPower intended = intended_for(gpu, site);
  // What a site declares for its larger GPUs asks nothing more of its smaller ones.
  const bool by_site = intended.cap_watts &&
                       !(gpu.default_power_cap_w && gpu.default_power_cap_w <= intended.cap_watts);
  const std::optional<int> due = by_site ? intended.cap_watts : gpu.default_power_cap_w;
  if (gpu.power_cap_w && gpu.power_cap_w < due) {
    add(fmt::format("a power cap of {} W, where {} {} W", *gpu.power_cap_w,
                    by_site ? "the site intends" : "its default is", *due),
        *gpu.power_cap_w < kFailingShareOfCap * *due);
  }
  const std::optional<std::string>& level = gpu.performance_level;
  if (level && level != "auto" && level != intended.level)
    add("its performance level forced to " + *level, pins_lowest_clock(*level));
  return findings;
}

std::string power_settings_text(const Gpu& gpu) {
  std::vector<std::string> parts;
  if (gpu.power_cap_w) {
    parts.push_back(fmt::format("power cap {} W", *gpu.power_cap_w));
    if (gpu.default_power_cap_w)
      parts.back() += fmt::format(" of a default of {} W", *gpu.default_power_cap_w);
  }
  if (gpu.performance_level) parts.push_back("performance level " + *gpu.performance_level);
  return join(parts);
}

}  // namespace gpuqual
