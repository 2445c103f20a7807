// A GPU's power settings, and which changes to them gpuqual allows itself.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

// Performance levels, as amdgpu spells them.
constexpr const char* kAutoLevel = "auto";
constexpr const char* kLowLevel = "low";
constexpr const char* kHighLevel = "high";
constexpr const char* kManualLevel = "manual";
constexpr const char* kDeterminismLevel = "perf_determinism";

// The driver's own threshold for printing a clock as `S:`.
constexpr double kDeepSleepBelowMhz = 140;

// Of the maximum. Idle clocks are 47% of it on MI200, and 57% on MI25.
constexpr double kLowClockShare = 0.6;

// As read, an absent part is one that the GPU does not show. As asked for, it is left alone.
struct PowerSettings {
  std::optional<std::string> level;
  std::optional<int> clock_limit_mhz;  // of the engine clock, at level manual or perf_determinism
  std::optional<int> cap_watts;

  bool operator==(const PowerSettings&) const = default;
};

// "level manual, engine clock up to 1020 MHz, cap 300 W"
std::string describe(const PowerSettings& settings);

struct PowerControls {
  PowerSettings settings;
  bool stepless = false;        // from MI200 on, the engine clock has a range in place of levels
  std::vector<int> engine_mhz;  // the levels, or the two ends of the range
  int lowest_cap_watts = 0;
  std::optional<int> default_cap_watts;

  // Whether every part of `wanted` that can be read back is in force.
  bool show(const PowerSettings& wanted) const;

  // Why the level and the clock could not be put back exactly after a change, if they could not.
  std::optional<std::string> why_clocks_must_stay() const;

  // False for a change that could not be undone, or that raises a clock or the cap.
  bool permit(const PowerSettings& wanted) const;

  // The parts of the present settings that undo `change`.
  PowerSettings undoing(const PowerSettings& change) const;
};

enum class Control { kLevel, kEngineClock, kDeterminism, kCap };

// The permitted settings of `control` that are worth trying. The GPU may still refuse them.
std::vector<PowerSettings> settings_to_try(Control control, const PowerControls& original);

GPUQUAL_DECLARE_JSON(PowerSettings);
GPUQUAL_DECLARE_JSON(PowerControls);

}  // namespace gpuqual
