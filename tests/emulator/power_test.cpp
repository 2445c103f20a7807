// The power model and runtime suspend, on a clock of the test's own.
#include "emulator/node/power.hpp"

#include <gtest/gtest.h>

#include <set>

#include "emulator/node/runtime_pm.hpp"

namespace gpuqual::vnode {
namespace {

Power idle_gpu(const std::string& sku, const std::vector<std::string>& faults = {}) {
  Power power{};
  power.start(parse_node(sku, {}, faults), 0, 0);
  return power;
}

Power loaded_for(double seconds, Power power) {
  power.add_kernels(1);
  power.advance(seconds);
  return power;
}

TEST(Power, FollowsLoadUpAndDown) {
  EXPECT_EQ(idle_gpu("mi210").engine_mhz(), 800);
  EXPECT_EQ(loaded_for(0.03, idle_gpu("mi210")).engine_mhz(), 1700);

  Power power = loaded_for(30, idle_gpu("mi210"));
  EXPECT_EQ(power.busy_percent(), 100);
  EXPECT_NEAR(power.watts(), 288, 1);
  EXPECT_GT(power.junction_celsius(), 75);
  power.add_kernels(-1);
  power.advance(30.5);
  EXPECT_EQ(power.engine_mhz(), 800);
  EXPECT_EQ(power.busy_percent(), 0);
  EXPECT_NEAR(power.note_work(), 0.5, 1e-9);
}

TEST(Power, AnIdleMi300DriftsInAndOutOfDeepSleep) {
  Power power = idle_gpu("mi300x");
  std::set<bool> asleep;
  for (int step = 1; step <= 10; ++step) {
    power.advance(0.2 * step);
    asleep.insert(power.engine_mhz() < 140);
  }
  EXPECT_EQ(asleep.size(), 2);
}

TEST(Power, ACapHoldsPowerDownByTheClock) {
  Power power = idle_gpu("mi210");
  power.set_cap_watts(150);
  power = loaded_for(1, power);
  EXPECT_NEAR(power.watts(), 150, 1);
  EXPECT_LT(power.engine_mhz(), 1200);
}

TEST(Power, EachSkuHasItsOwnControls) {
  EXPECT_FALSE(idle_gpu("mi300x").set_level(PerfLevel::kLow));
  EXPECT_FALSE(idle_gpu("mi100").set_level(PerfLevel::kDeterminism));

  Power power = idle_gpu("mi210");
  EXPECT_FALSE(power.force_engine_levels(0, 0));
  EXPECT_TRUE(power.set_level(PerfLevel::kManual));
  EXPECT_FALSE(power.force_memory_levels(0, 0));
  EXPECT_FALSE(power.force_engine_levels(0, 2));
  EXPECT_TRUE(power.force_engine_levels(0, 0));
  EXPECT_EQ(power.working_mhz(), 500);
  EXPECT_TRUE(power.set_level(PerfLevel::kAuto));
  EXPECT_EQ(power.working_mhz(), 1700);
}

TEST(Power, APinnedLevelShowsInTheRangeAndAnEditOutlastsIt) {
  Power power = idle_gpu("mi210");
  power.set_level(PerfLevel::kManual);
  EXPECT_TRUE(power.edit_range(true, 1200));
  power.set_level(PerfLevel::kLow);
  EXPECT_EQ(power.custom_range(), (ClockRange{500, 500}));
  power.set_level(PerfLevel::kAuto);
  power.set_level(PerfLevel::kManual);
  EXPECT_EQ(power.working_mhz(), 1700);
  EXPECT_TRUE(power.commit_range());
  EXPECT_EQ(power.working_mhz(), 1200);
}

TEST(Power, AStuckClockIgnoresLoad) {
  EXPECT_EQ(loaded_for(1, idle_gpu("mi25", {"stuck-clock"})).engine_mhz(), 852);
  EXPECT_EQ(loaded_for(1, idle_gpu("mi300x", {"stuck-clock:mhz=60"})).engine_mhz(), 60);
}

TEST(Power, AHealthyGpuStaysBelowItsLimits) {
  for (const Sku& sku : skus()) {
    const Power power = loaded_for(1e5, idle_gpu(std::string(sku.name)));
    EXPECT_LT(power.edge_celsius(), 85) << sku.name;
    EXPECT_LT(power.junction_celsius(), sku.thermal_limits().junction.critical) << sku.name;
    EXPECT_LT(power.memory_celsius(), sku.thermal_limits().memory.critical) << sku.name;
    EXPECT_FALSE(power.throttled_by_heat() || power.throttled_by_cap()) << sku.name;
  }
}

TEST(Power, PoorCoolingThrottlesLateAndRecovers) {
  EXPECT_EQ(loaded_for(2.9, idle_gpu("mi210", {"thermal-throttle"})).engine_mhz(), 1700);
  Power power = loaded_for(60, idle_gpu("mi210", {"thermal-throttle:factor=0.6"}));
  EXPECT_EQ(power.engine_mhz(), 1020);
  EXPECT_EQ(power.junction_celsius(), 100);
  power.add_kernels(-1);
  power.advance(64);
  EXPECT_EQ(power.working_mhz(), 1700);
  EXPECT_LT(power.junction_celsius(), 60);
}

TEST(Power, ARunawayReachesTheEmergencyLimit) {
  const Power power = loaded_for(6.1, idle_gpu("mi300x", {"thermal-throttle:runaway=1"}));
  EXPECT_EQ(power.junction_celsius(), 110);
  EXPECT_TRUE(power.at_emergency_limit());
}

TEST(Power, ShortGapsDoNotCoolAndLongOnesDo) {
  const auto hot_after_kernels = [](double kernel_seconds, double gap_seconds) {
    Power power = idle_gpu("mi210", {"hot-corruption"});
    for (int kernel = 0; kernel < 200; ++kernel) {
      power.advance(kernel * (kernel_seconds + gap_seconds));
      power.add_kernels(1);
      power.advance(kernel * (kernel_seconds + gap_seconds) + kernel_seconds);
      power.add_kernels(-1);
    }
    return power.too_hot_to_compute();
  };
  EXPECT_TRUE(hot_after_kernels(0.01, 0.005));
  EXPECT_FALSE(hot_after_kernels(0.1, 0.5));
}

TEST(RuntimePm, SuspendsFiveSecondsAfterTheLastHolderHasGone) {
  RuntimePm pm{};
  pm.start(true, 0);
  pm.holders = 1;
  pm.advance(10);
  pm.holders = 0;
  pm.advance(14.9);
  EXPECT_EQ(pm.status, PmStatus::kActive);
  pm.advance(17);
  EXPECT_EQ(pm.status, PmStatus::kSuspended);
  EXPECT_NEAR(pm.suspended_seconds, 2, 1e-9);
}

}  // namespace
}  // namespace gpuqual::vnode
