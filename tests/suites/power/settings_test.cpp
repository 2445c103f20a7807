// What is read from the control files, which changes are allowed, and how a busy clock is judged.
#include <gmock/gmock.h>

#include "core/profiles/architecture.hpp"
#include "suites/power/busy_clock.hpp"
#include "suites/wake/runtime_pm.hpp"
#include "tests/support/fake_device.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

constexpr const char* kVegaTable =
    "0: 852Mhz *\n1: 991Mhz \n2: 1138Mhz \n3: 1269Mhz \n4: 1500Mhz \n";

PowerControls mi210_with(PowerSettings settings) {
  const int ceiling = settings.clock_limit_mhz.value_or(1700);
  return {std::move(settings), true, {500, ceiling}};
}

std::vector<std::string> tried(Control control, const PowerControls& original) {
  std::vector<std::string> names;
  for (const PowerSettings& wanted : settings_to_try(control, original)) {
    names.push_back(describe(wanted));
  }
  return names;
}

TEST(ControlFiles, ReadsTheRangeWhateverTheClockIsDoing) {
  const FakeDevice device;
  for (const char* table : {"S: 133Mhz *\n0: 500Mhz\n1: 2100Mhz\n", "0: 500Mhz \n1: 2100Mhz *\n",
                            "0: 500Mhz\n1: 153Mhz *\n2: 2100Mhz\n"}) {
    device.write("pp_dpm_sclk", table);
    EXPECT_THAT(ControlFiles(device.path(""), true).read().engine_mhz, ElementsAre(500, 2100));
  }
  device.write("pp_dpm_sclk", "unavailable\n");
  EXPECT_THAT(ControlFiles(device.path(""), true).read().engine_mhz, IsEmpty());
}

TEST(ControlFiles, ACapOfZeroIsNoCap) {
  const FakeDevice device;
  device.write(FakeDevice::kCap, "0\n");
  const PowerControls controls = ControlFiles(device.path(""), true).read();
  EXPECT_EQ(controls.settings, PowerSettings{"auto"});
  EXPECT_THAT(tried(Control::kCap, controls), IsEmpty());
}

TEST(ControlFiles, LimitsVegaByItsLevelsAndLeavesOverdriveAlone) {
  const FakeDevice device;
  device.write("pp_dpm_sclk", kVegaTable);
  const ControlFiles files(device.path(""), architecture_of("gfx900").has_stepless_clock);
  EXPECT_THAT(tried(Control::kEngineClock, files.read()),
              ElementsAre("level manual, engine clock up to 852 MHz",
                          "level manual, engine clock up to 1138 MHz"));
  EXPECT_THAT(tried(Control::kDeterminism, files.read()), IsEmpty());
  files.apply({"manual", 1138});
  EXPECT_EQ(device.read(FakeDevice::kLevel), "manual\n");
  EXPECT_EQ(device.read("pp_dpm_sclk"), "0 1 2\n");
  EXPECT_EQ(device.read("pp_od_clk_voltage"), "");
}

TEST(ControlFiles, LeavesNoEditForTheNextCommit) {
  const FakeDevice device;
  ControlFiles(device.path(""), true).apply({"manual", 1020});
  EXPECT_EQ(device.read("pp_od_clk_voltage"), "s 1 1700\n");
}

TEST(SettingsToTry, CoverEachControlOfAGpuAtItsDefaults) {
  const PowerControls original = mi210_with({"auto", {}, 300});
  EXPECT_THAT(tried(Control::kLevel, original),
              ElementsAre("level low", "level high", "level manual"));
  EXPECT_THAT(tried(Control::kDeterminism, original),
              ElementsAre("level perf_determinism, engine clock up to 1020 MHz",
                          "level perf_determinism, engine clock up to 1360 MHz"));
  EXPECT_THAT(tried(Control::kCap, original), ElementsAre("cap 180 W", "cap 240 W"));
}

TEST(SettingsToTry, StayBelowWhatAnOperatorChose) {
  PowerControls original = mi210_with({"perf_determinism", 1000, 200});
  original.lowest_cap_watts = 170;
  EXPECT_THAT(tried(Control::kLevel, original), ElementsAre("level low"));
  EXPECT_THAT(tried(Control::kCap, original), ElementsAre("cap 170 W"));
  EXPECT_TRUE(original.permit(original.settings));
  EXPECT_FALSE(original.permit({"manual", 1001}));
  EXPECT_FALSE(original.permit({.cap_watts = 201}));
  EXPECT_FALSE(original.permit({.cap_watts = 0}));  // to some drivers, the default

  EXPECT_THAT(tried(Control::kLevel, mi210_with({"low"})), IsEmpty());
  EXPECT_THAT(tried(Control::kEngineClock, mi210_with({"low"})), IsEmpty());
}

TEST(SettingsToTry, LeaveClocksThatCouldNotBePutBack) {
  for (const char* level : {"manual", "profile_peak", "perf_determinism"}) {
    const PowerControls original = mi210_with({level, {}, 300});
    EXPECT_THAT(original.why_clocks_must_stay(), Optional(HasSubstr(level)));
    EXPECT_THAT(tried(Control::kLevel, original), IsEmpty());
    EXPECT_THAT(tried(Control::kCap, original), ElementsAre("cap 180 W", "cap 240 W"));
    EXPECT_EQ(original.undoing({.cap_watts = 180}), PowerSettings{.cap_watts = 300});
  }
}

TEST(BusyClock, IsStuckOnlyWhenNothingExplainsIt) {
  using enum ClockVerdict;
  const PowerSettings automatic{"auto", {}, 750};
  const std::pair<BusyClock, ClockVerdict> cases[] = {
      {{2100, 2100, automatic, 600}, kHealthy},
      {{1400, 2100, automatic, 600}, kHealthy},
      {{1150, 2100, automatic, 748}, kPowerLimited},
      {{1150, 2100, automatic, 300}, kStuck},
      {{60, 2100, automatic, 155}, kStuck},
      {{60, 2100, {"manual", 1000, 150}, 155}, kStuck},  // nothing excuses deep sleep
      {{852, 1500, {}, {}}, kPowerUnknown},
      {{560, 1500, {}, {}}, kStuck},
      {{500, 1700, {"high"}, {}}, kStuck},
      {{500, 1700, {"low"}, {}}, kPinned},
      {{1000, 2100, {"perf_determinism", 1000}, {}}, kPinned},
      {{500, 2100, {"perf_determinism", 1900}, {}}, kStuck},
  };
  for (const auto& [clock, verdict] : cases) EXPECT_EQ(judge(clock), verdict) << describe(clock);
}

TEST(RuntimePm, ExpectsASuspendOnlyWhereTheDriverOffersOne) {
  const FakeDevice device;
  const RuntimePm pm(device.gpu, device.root.path());
  device.write("power/control", "auto\n");
  EXPECT_THAT(pm.why_never_suspends(), Optional(HasSubstr("is off")));
  EXPECT_EQ(pm.autosuspend_delay(), 5s);

  device.write("power/autosuspend_delay_ms", "7500\n");
  EXPECT_EQ(pm.why_never_suspends(), std::nullopt);
  EXPECT_EQ(pm.autosuspend_delay(), 7500ms);

  device.write("drm/card1/card1-DP-1/status", "connected\n");
  EXPECT_THAT(pm.why_never_suspends(), Optional(HasSubstr("display")));

  device.write("power/autosuspend_delay_ms", "-1\n");
  EXPECT_THAT(pm.why_never_suspends(), Optional(HasSubstr("is off")));
}

TEST(RuntimePm, CountsOnlySuspendsSinceItBeganToLook) {
  const FakeDevice device;
  device.write("power/runtime_status", "active\n");
  device.write("power/runtime_suspended_time", "9000\n");
  const RuntimePm pm(device.gpu, device.root.path());
  EXPECT_FALSE(pm.has_suspended());
  device.write("power/runtime_suspended_time", "9200\n");
  EXPECT_TRUE(pm.has_suspended());
}

}  // namespace
}  // namespace gpuqual::test
