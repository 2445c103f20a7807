// power_dpm_force_performance_level, the pp_dpm files of clocks, and pp_od_clk_voltage.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "emulator/node/text.hpp"
#include "emulator/sysfs/attributes.hpp"

namespace gpuqual::vnode {
namespace {

// In the order of PerfLevel.
constexpr std::array<std::string_view, 5> kPerfLevelNames{"auto", "low", "high", "manual",
                                                          "perf_determinism"};
constexpr unsigned kDeepSleepBelowMhz = 140;

// Stars the highest level that the clock has reached.
std::string level_table(const std::vector<unsigned>& levels, unsigned current) {
  const size_t starred =
      std::upper_bound(levels.begin() + 1, levels.end(), current) - levels.begin() - 1;
  std::string text;
  for (size_t level = 0; level < levels.size(); ++level) {
    text += fmt::format("{}: {}Mhz {}\n", level, levels[level], level == starred ? "*" : "");
  }
  return text;
}

// Hands the lowest and highest of the written level numbers to a control.
bool force_levels(Power& power, bool (Power::*force)(unsigned, unsigned), const Words& words) {
  std::vector<unsigned> levels;
  for (const std::string& word : words) {
    const std::optional<int64_t> level = parse_integer(word);
    if (!level || *level < 0 || *level > 31) return false;
    levels.push_back(*level);
  }
  const auto [first, last] = std::ranges::minmax(levels);
  return (power.*force)(first, last);
}

std::vector<unsigned> side_clock_levels(SideClock clock) {
  switch (clock) {
    case SideClock::kFabric:
      return {1200, 1400, 1600};
    case SideClock::kSoc:
      return {889, 1000, 1143};
    case SideClock::kVideo:
      return {914, 1143, 1333};
    case SideClock::kDecoder:
      return {711, 1000, 1143};
  }
  return {};
}

}  // namespace

// Nothing here gives the video engines work.
unsigned side_clock_mhz(const Subject& gpu, SideClock clock) {
  const bool is_loaded = !gpu.power().resting() && clock <= SideClock::kSoc;
  return is_loaded ? side_clock_levels(clock).back() : side_clock_levels(clock).front();
}

std::string show_side_clock(const Subject& gpu, SideClock clock) {
  return level_table(side_clock_levels(clock), side_clock_mhz(gpu, clock));
}

std::string show_perf_level(const Subject& gpu) {
  return fmt::format("{}\n", kPerfLevelNames.at(static_cast<size_t>(gpu.power().level())));
}

bool store_perf_level(const Subject& gpu, const Words& words) {
  const auto* const name = std::ranges::find(kPerfLevelNames, words[0]);
  return name != kPerfLevelNames.end() &&
         gpu.power().set_level(static_cast<PerfLevel>(name - kPerfLevelNames.begin()));
}

// From MI200 on the clock is stepless: the file has its range, and the clock itself in between.
// Recent drivers give the hardware's range, and not the limits in force.
std::string show_engine_levels(const Subject& gpu) {
  const unsigned mhz = gpu.power().engine_mhz();
  if (!gpu.sku().since(Generation::kMi200)) return level_table(gpu.sku().engine_mhz, mhz);
  auto [low, high] = gpu.power().custom_range();
  if (has_recent_driver(gpu.config)) {
    low = gpu.sku().engine_mhz.front();
    high = gpu.sku().engine_mhz.back();
  }
  if (mhz == low || mhz == high) return level_table({low, high}, mhz);
  if (!gpu.sku().is(Generation::kMi300)) {
    return fmt::format("0: {}Mhz \n1: {}Mhz *\n2: {}Mhz \n", low, mhz, high);
  }
  if (mhz < kDeepSleepBelowMhz)
    return fmt::format("S: {}Mhz *\n0: {}Mhz\n1: {}Mhz\n", mhz, low, high);
  return fmt::format("0: {}Mhz\n1: {}Mhz *\n2: {}Mhz\n", low, mhz, high);
}

bool store_engine_levels(const Subject& gpu, const Words& words) {
  return force_levels(gpu.power(), &Power::force_engine_levels, words);
}

std::string show_memory_levels(const Subject& gpu) {
  return level_table(gpu.sku().memory_mhz, gpu.power().memory_mhz());
}

bool store_memory_levels(const Subject& gpu, const Words& words) {
  return force_levels(gpu.power(), &Power::force_memory_levels, words);
}

// By default MI200 has the layout of Linux 6.1, which every rocm-smi can read.
std::string show_clock_range(const Subject& gpu) {
  if (gpu.sku().is(Generation::kMi200) && !has_recent_driver(gpu.config)) {
    return fmt::format("GFXCLK:\n{}MCLK:\n{}", show_engine_levels(gpu), show_memory_levels(gpu));
  }
  const auto [low, high] = gpu.power().custom_range();
  return fmt::format("OD_SCLK:\n0: {}Mhz\n1: {}Mhz\nOD_MCLK:\n0: {}Mhz\n1: {}Mhz\n", low, high,
                     gpu.sku().memory_mhz.front(), gpu.sku().memory_mhz.back());
}

bool store_clock_range(const Subject& gpu, const Words& words) {
  if (words == Words{"c"}) return gpu.power().commit_range();
  if (words == Words{"r"}) return gpu.power().reset_range();
  if (words.size() != 3 || words[0] != "s" || (words[1] != "0" && words[1] != "1")) return false;
  const std::optional<int64_t> mhz = parse_integer(words[2]);
  return mhz && *mhz >= 0 && *mhz <= UINT16_MAX && gpu.power().edit_range(words[1] == "1", *mhz);
}

}  // namespace gpuqual::vnode
