#include "core/node/power/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Of the original clock or cap: far enough to change the voltage, yet nothing that sites avoid.
constexpr int kPercentsToTry[] = {60, 80};

int clock_limit_at(int percent, const PowerControls& controls) {
  const std::vector<int>& levels = controls.engine_mhz;
  const int mhz = levels.back() * percent / 100;
  if (controls.stepless) return mhz;
  return *std::prev(std::upper_bound(levels.begin() + 1, levels.end(), mhz));
}

std::vector<PowerSettings> settings_of(Control control, const PowerControls& controls) {
  if (control == Control::kLevel) return {{kLowLevel}, {kHighLevel}, {kManualLevel}, {kAutoLevel}};
  const bool has_clock = !controls.engine_mhz.empty();
  std::vector<PowerSettings> all;
  for (const int percent : kPercentsToTry) {
    if (control == Control::kEngineClock && has_clock) {
      all.push_back({kManualLevel, clock_limit_at(percent, controls)});
    }
    // Vega's driver accepts this level too, and does nothing.
    if (control == Control::kDeterminism && has_clock && controls.stepless) {
      all.push_back({kDeterminismLevel, clock_limit_at(percent, controls)});
    }
    if (const auto cap = controls.settings.cap_watts; cap && control == Control::kCap) {
      all.push_back({.cap_watts = std::max(*cap * percent / 100, controls.lowest_cap_watts)});
    }
  }
  return all;
}

}  // namespace

std::string describe(const PowerSettings& settings) {
  std::vector<std::string> parts;
  if (settings.level) parts.push_back("level " + *settings.level);
  if (settings.clock_limit_mhz) {
    parts.push_back(fmt::format("engine clock up to {} MHz", *settings.clock_limit_mhz));
  }
  if (settings.cap_watts) parts.push_back(fmt::format("cap {} W", *settings.cap_watts));
  return parts.empty() ? "nothing readable" : join(parts);
}

bool PowerControls::show(const PowerSettings& wanted) const {
  const auto holds = [](const auto& part, const auto& actual) { return !part || part == actual; };
  return holds(wanted.level, settings.level) && holds(wanted.cap_watts, settings.cap_watts) &&
         (!stepless || holds(wanted.clock_limit_mhz, settings.clock_limit_mhz));
}

std::optional<std::string> PowerControls::why_clocks_must_stay() const {
  const auto& level = settings.level;
  if (!level || level == kAutoLevel || level == kHighLevel || level == kLowLevel ||
      (level == kDeterminismLevel && settings.clock_limit_mhz)) {
    return std::nullopt;
  }
  return fmt::format(
      "the performance level is {}, whose choice of clocks the driver does not show, so it could "
      "not be put back; set the level to auto first",
      *level);
}

bool PowerControls::permit(const PowerSettings& wanted) const {
  if (wanted.cap_watts && !(wanted.cap_watts > 0 && wanted.cap_watts <= settings.cap_watts)) {
    return false;
  }
  if (!wanted.level) return !wanted.clock_limit_mhz;
  if (!settings.level || why_clocks_must_stay()) return false;
  if (wanted.level == kLowLevel) return !wanted.clock_limit_mhz;
  if (settings.level == kLowLevel) return false;
  if (!wanted.clock_limit_mhz) return !settings.clock_limit_mhz;
  return !engine_mhz.empty() && wanted.clock_limit_mhz > 0 &&
         wanted.clock_limit_mhz <= engine_mhz.back();
}

PowerSettings PowerControls::undoing(const PowerSettings& change) const {
  PowerSettings parts = change.level ? settings : PowerSettings();
  parts.cap_watts = change.cap_watts ? settings.cap_watts : std::nullopt;
  return parts;
}

std::vector<PowerSettings> settings_to_try(Control control, const PowerControls& original) {
  std::vector<PowerSettings> chosen = settings_of(control, original);
  std::erase_if(chosen, [&](const PowerSettings& wanted) {
    return !original.permit(wanted) || original.show(wanted);
  });
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

GPUQUAL_JSON_FIELDS(PowerSettings, level, clock_limit_mhz, cap_watts)
GPUQUAL_JSON_FIELDS(PowerControls, settings, stepless, engine_mhz, lowest_cap_watts,
                    default_cap_watts)

}  // namespace gpuqual
