// The model of clocks, power and heat.
#include "emulator/node/power.hpp"

#include <algorithm>
#include <cmath>

namespace gpuqual::vnode {
namespace {

// Time constants, in seconds.
constexpr double kBoostRise = 0.015;
constexpr double kBoostFall = 0.12;
constexpr double kBusyWindow = 0.05;
constexpr double kHeating = 3;

// What the clock tree draws, of the power of real work.
constexpr double kStalledShare = 0.15;
constexpr double kFullBoost = 0.6;
constexpr double kFullLoadShareOfCap = 0.96;

void approach(double& value, double target, double seconds, double time_constant) {
  value = target + (value - target) * std::exp(-seconds / time_constant);
}

double dynamic_watts(const Sku& sku) {
  return kFullLoadShareOfCap * sku.cap_watts - sku.idle_watts;
}

}  // namespace

void Power::start(const NodeConfig& config, int gpu, double now) {
  *this = Power{};
  sku_index_ = config.sku_index;
  now_ = last_work_ = now;
  cap_watts_ = sku().cap_watts;
  limit_clocks_for(PerfLevel::kAuto);
  last_switch_ = -HUGE_VAL;
  busy_sensor_stuck_ = config.fault(FaultKind::kStuckBusySensor, gpu) != nullptr;
  if (const Fault* stuck = config.fault(FaultKind::kStuckClock, gpu)) {
    stuck_mhz_ = stuck->whole("mhz") > 0 ? stuck->whole("mhz") : full_range().low;
  }
  if (const Fault* cooling = config.fault(FaultKind::kThermalThrottle, gpu)) {
    poor_cooling_.seconds = (*cooling)["seconds"];
    if ((*cooling)["runaway"] == 1) poor_cooling_.ceiling += kEmergencyLevel - 1;
    throttled_share_ = (*cooling)["factor"];
  }
  if (const Fault* weakness = config.fault(FaultKind::kHotCorruption, gpu)) {
    weak_silicon_.seconds = (*weakness)["seconds"];
  }
}

void Power::advance(double now) {
  const double seconds = now - now_;
  if (seconds <= 0) return;
  const bool loaded = kernels_ > 0;
  const double boost_before = boost_;
  const double boost_lag = loaded ? kBoostRise : kBoostFall;
  approach(boost_, loaded, seconds, boost_lag);
  // Clock and voltage stay up through short gaps between kernels, and so does the heating.
  const double boosted_seconds = (loaded ? seconds : 0) + (boost_before - boost_) * boost_lag;
  poor_cooling_.advance(boosted_seconds, seconds - boosted_seconds);
  weak_silicon_.advance(boosted_seconds, seconds - boosted_seconds);
  approach(busy_, loaded, seconds, kBusyWindow);
  approach(switching_, kernels_ > stalled_ ? 1 : loaded * kStalledShare, seconds, kBusyWindow);
  const double load_watts = watts() * sku().dies - sku().idle_watts;
  approach(heat_, load_watts / dynamic_watts(sku()), seconds, kHeating);
  joules_ += watts() * seconds;
  time_spent_.in_all += seconds;
  if (loaded) time_spent_.busy += seconds;
  if (throttled_by_cap()) time_spent_.throttled_by_cap += seconds;
  if (throttled_by_heat()) time_spent_.throttled_by_heat += seconds;
  now_ = now;
  if (loaded) last_work_ = now;
}

void Power::add_kernels(int change) { kernels_ += change; }

double Power::note_work() {
  const double idle = now_ - last_work_;
  last_work_ = now_;
  return idle;
}

unsigned Power::nearest_level_below(double mhz) const {
  if (sku().since(Generation::kMi200)) return static_cast<unsigned>(mhz);  // stepless
  const std::vector<unsigned>& levels = sku().engine_mhz;
  return *std::prev(std::upper_bound(levels.begin() + 1, levels.end(), mhz));
}

// Power grows with the square of the clock, so a cap lowers the clock by a root.
double Power::capped_mhz() const {
  const double allowed = std::max(0.0, 1.0 * cap_watts_ - sku().idle_watts) / dynamic_watts(sku());
  return full_range().high * std::sqrt(allowed);
}

bool Power::throttled_by_cap() const { return !resting() && capped_mhz() < engine_limits_.high; }

unsigned Power::working_mhz() const {
  if (stuck_mhz_ > 0) return stuck_mhz_;
  double mhz = capped_mhz();
  if (throttled_by_heat()) mhz = std::min(mhz, throttled_share_ * full_range().high);
  return nearest_level_below(std::clamp<double>(mhz, full_range().low, engine_limits_.high));
}

unsigned Power::resting_mhz() const {
  if (sku().is(Generation::kMi300) && engine_limits_.low == full_range().low) {
    // An idle MI300 wanders over some 20 MHz, in and out of what the driver calls deep sleep.
    return sku().idle_mhz + static_cast<uint64_t>(now_ * 5) * 7 % 22;
  }
  return std::clamp(sku().idle_mhz, engine_limits_.low, engine_limits_.high);
}

unsigned Power::engine_mhz() const {
  if (stuck_mhz_ > 0) return stuck_mhz_;
  if (resting()) return resting_mhz();
  return nearest_level_below(
      std::lerp(1.0 * resting_mhz(), 1.0 * working_mhz(), std::min(1.0, boost_ / kFullBoost)));
}

unsigned Power::memory_mhz() const {
  const bool fixed = sku().is(Generation::kMi100) || sku().is(Generation::kMi200);
  return resting() && !fixed ? memory_limits_.low : memory_limits_.high;
}

unsigned Power::busy_percent() const { return busy_sensor_stuck_ ? 0 : std::lround(100 * busy_); }

double Power::watts() const {
  const double speed = std::min(1.0, 1.0 * engine_mhz() / full_range().high);
  return (sku().idle_watts + dynamic_watts(sku()) * switching_ * speed * speed) / sku().dies;
}

double Power::junction_celsius() const {
  const TemperatureLimits limits = sku().thermal_limits().junction;
  const double level = std::min(poor_cooling_.level, std::floor(poor_cooling_.ceiling));
  if (level >= 1) return std::lerp(1.0 * limits.critical, 1.0 * limits.emergency, level - 1);
  return std::lerp(36 + 46 * heat_, 1.0 * limits.critical, level);
}

unsigned Power::millivolts() const { return 650 + 300 * engine_mhz() / full_range().high; }

void Power::limit_engine(ClockRange limits) {
  if (limits != engine_limits_) last_switch_ = now_;
  engine_limits_ = limits;
}

void Power::limit_clocks_for(PerfLevel level) {
  const auto limits_of = [level](const std::vector<unsigned>& levels) {
    return ClockRange{level == PerfLevel::kHigh ? levels.back() : levels.front(),
                      level == PerfLevel::kLow ? levels.front() : levels.back()};
  };
  custom_ = limits_of(sku().engine_mhz);
  limit_engine(custom_);
  if (level == PerfLevel::kAuto || !sku().since(Generation::kMi100)) {
    memory_limits_ = limits_of(sku().memory_mhz);
  }
}

bool Power::set_level(PerfLevel level) {
  if (level == level_) return true;
  // The driver lifts this limit first, and so even for a level that it then refuses.
  if (level_ == PerfLevel::kDeterminism && sku().since(Generation::kMi200)) {
    custom_.high = full_range().high;
    limit_engine(custom_);
  }
  const bool pinned = level == PerfLevel::kLow || level == PerfLevel::kHigh;
  if (pinned && sku().is(Generation::kMi300)) return false;
  if (level == PerfLevel::kDeterminism && sku().is(Generation::kMi100)) return false;
  level_ = level;
  if (!takes_custom_range()) limit_clocks_for(level);  // the others keep the limits that they find
  return true;
}

bool Power::force_engine_levels(unsigned first, unsigned last) {
  const std::vector<unsigned>& levels = sku().engine_mhz;
  if (level_ != PerfLevel::kManual || last >= levels.size()) return false;
  limit_engine({levels[first], levels[last]});
  return true;
}

bool Power::force_memory_levels(unsigned first, unsigned last) {
  const std::vector<unsigned>& levels = sku().memory_mhz;
  if (level_ != PerfLevel::kManual || last >= levels.size()) return false;
  if (sku().since(Generation::kMi100)) return false;
  memory_limits_ = {levels[first], levels[last]};
  return true;
}

bool Power::takes_custom_range() const {
  return level_ == PerfLevel::kManual || level_ == PerfLevel::kDeterminism;
}

bool Power::edit_range(bool upper, unsigned mhz) {
  if (!takes_custom_range() || (upper ? mhz > full_range().high : mhz < full_range().low)) {
    return false;
  }
  (upper ? edited_.high : edited_.low) = mhz;
  return true;
}

bool Power::commit_range() {
  if (!takes_custom_range()) return false;
  if (edited_.low == 0) edited_.low = custom_.low;
  if (edited_.high == 0) edited_.high = custom_.high;
  return put_in_force(edited_);
}

bool Power::reset_range() { return takes_custom_range() && put_in_force(full_range()); }

bool Power::put_in_force(ClockRange range) {
  if (level_ == PerfLevel::kDeterminism) range.low = full_range().low;
  if (range.low > range.high) return false;
  if (level_ == PerfLevel::kManual && range.low == range.high) return false;
  custom_ = range;
  limit_engine(range);
  return true;
}

void Power::set_cap_watts(unsigned watts) {
  const unsigned before = working_mhz();
  cap_watts_ = watts;
  if (working_mhz() != before) last_switch_ = now_;
}

}  // namespace gpuqual::vnode
