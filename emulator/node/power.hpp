// One GPU's power firmware: clocks, power and heat that follow load, and the controls over them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "emulator/node/config.hpp"

namespace gpuqual::vnode {

// Heat that builds up under sustained load, which only a faulty GPU minds.
// Its level is 0 when cold and 1 after `seconds` of load. It falls as fast as it rises.
struct HeatSoak {
  // A little above the threshold, so that a pause between two kernels does not end the fault.
  static constexpr double kJustHot = 1.1;

  double seconds = 0;  // 0: no heat builds up
  double ceiling = kJustHot;
  double level = 0;

  void advance(double loaded_seconds, double idle_seconds) {
    if (seconds == 0) return;
    level = std::clamp(level + (loaded_seconds - idle_seconds) / seconds, 0.0, ceiling);
  }
  bool hot() const { return level >= 1; }
};

enum class PerfLevel : uint8_t { kAuto, kLow, kHigh, kManual, kDeterminism };

struct ClockRange {
  unsigned low = 0;  // MHz
  unsigned high = 0;

  bool operator==(const ClockRange&) const = default;
};

// In seconds since the node started, as the firmware's counters sum them up.
struct TimeSpent {
  double in_all = 0;
  double busy = 0;
  double throttled_by_cap = 0;
  double throttled_by_heat = 0;
};

// Plain data in shared memory. Nothing ticks: whoever looks first brings it up to date. Times are
// seconds of the host's monotonic clock. Controls return whether the SKU accepted them.
class Power {
 public:
  void start(const NodeConfig& config, int gpu, double now);
  void advance(double now);
  void add_kernels(int change);
  // Of those kernels, the ones whose waves execute nothing. They count as load and draw little.
  void add_stalled(int change) { stalled_ += change; }
  // Records work for the GPU, and returns for how long it had had none.
  double note_work();

  unsigned engine_mhz() const;
  // Where the engine clock settles under load.
  unsigned working_mhz() const;
  unsigned memory_mhz() const;
  bool resting() const { return boost_ < kRestingBoost; }
  unsigned busy_percent() const;
  // A guess, since no traffic is counted for it.
  // Waves that hang keep the engine busy, and ask nothing of the memory controllers.
  unsigned memory_busy_percent() const {
    return stalled_ > 0 && kernels_ <= stalled_ ? 0 : busy_percent() / 2;
  }
  double watts() const;  // of this die
  double joules() const { return joules_; }
  const TimeSpent& time_spent() const { return time_spent_; }
  double junction_celsius() const;
  double edge_celsius() const { return 33 + 32 * heat_; }
  double memory_celsius() const { return 35 + 30 * heat_; }
  unsigned millivolts() const;
  bool throttled_by_heat() const { return poor_cooling_.hot(); }
  bool throttled_by_cap() const;
  bool at_emergency_limit() const { return poor_cooling_.level >= kEmergencyLevel; }
  bool too_hot_to_compute() const { return weak_silicon_.hot(); }

  PerfLevel level() const { return level_; }
  bool set_level(PerfLevel level);
  bool force_engine_levels(unsigned first, unsigned last);
  bool force_memory_levels(unsigned first, unsigned last);
  // A custom range is edited one end at a time, and then committed.
  ClockRange custom_range() const { return custom_; }
  bool edit_range(bool upper, unsigned mhz);
  bool commit_range();
  bool reset_range();
  unsigned cap_watts() const { return cap_watts_; }
  void set_cap_watts(unsigned watts);
  // When a control last moved the engine clock's limits.
  double last_switch() const { return last_switch_; }

 private:
  static constexpr double kRestingBoost = 0.03;
  static constexpr double kEmergencyLevel = 2;

  const Sku& sku() const { return skus()[sku_index_]; }
  ClockRange full_range() const { return {sku().engine_mhz.front(), sku().engine_mhz.back()}; }
  bool takes_custom_range() const;
  double capped_mhz() const;
  unsigned resting_mhz() const;
  unsigned nearest_level_below(double mhz) const;
  void limit_engine(ClockRange limits);
  void limit_clocks_for(PerfLevel level);
  bool put_in_force(ClockRange range);

  size_t sku_index_;
  unsigned stuck_mhz_;
  bool busy_sensor_stuck_;
  double now_;
  double last_work_;
  double last_switch_;
  int kernels_;
  int stalled_;
  double boost_;  // each of these four runs from 0 to 1
  double busy_;
  double switching_;
  double heat_;
  double joules_;
  TimeSpent time_spent_;
  HeatSoak poor_cooling_;
  HeatSoak weak_silicon_;
  double throttled_share_;  // of the highest clock
  PerfLevel level_;
  ClockRange engine_limits_;
  ClockRange memory_limits_;
  ClockRange custom_;
  ClockRange edited_;  // it outlasts every change of level; 0 for an end that was never set
  unsigned cap_watts_;
};

}  // namespace gpuqual::vnode
