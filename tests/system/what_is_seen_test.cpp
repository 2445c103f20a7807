// Heat, dead GPUs and power settings are judged by any run that sees them.
#include <gmock/gmock.h>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using WhatIsSeen = InShell;

// Vega logs nothing when it throttles, so only the sensors can tell.
TEST_F(WhatIsSeen, ACriticalTemperatureFailsAnyCheck) {
  if (!build_has_code_for("gfx900")) GTEST_SKIP() << "this build has no code for gfx900";
  const FinishedRun run(
      split("--virtual 2xmi25 --inject thermal-throttle:gpu=1,seconds=0.05,factor=0.95 --xnack off "
            "--filter Clocks.UnderLoad",
            " "));
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), ElementsAre("thermal@" + run.report.pci_of(1)));
}

TEST_F(WhatIsSeen, AGpuThatFailedToResumeFailsEveryLevelAndItsSiblingNone) {
  if (!build_has_code_for("gfx900")) GTEST_SKIP() << "this build has no code for gfx900";
  sh_on("2xmi25 --inject resume-failure:gpu=1", R"(
    power=/sys/bus/pci/devices/0000:23:00.0/power
    echo 10 >$power/autosuspend_delay_ms
    until grep -q suspended $power/runtime_status; do sleep 0.05; done
    echo on >$power/control
    gpuqual run --filter Telemetry.Answers --out out
    gpuqual run --filter Runtime.Answers --xnack off --out active)");
  EXPECT_THAT(report().findings(), ElementsAre("resume-failed@0000:23:00.0"));
  std::set<std::string> active = report("active").findings();
  active.erase("host-trouble");  // where the runtime cannot start beside a dead GPU
  EXPECT_THAT(active, ElementsAre("resume-failed@0000:23:00.0"));
}

TEST_F(WhatIsSeen, AGpuThatLeavesDuringARunFailsIt) {
  const FinishedRun run(
      split("--virtual 2xmi210 --inject lost-gpu:gpu=1,seconds=2 --filter Host.Iommu --duration 3s",
            " "));
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), testing::Each(HasSubstr("@0000:23:00.0")));
}

TEST_F(WhatIsSeen, AHalvedPowerCapFailsUnlessTheSiteIntendsIt) {
  folder_.write("site.toml", "[power]\ncap_w = 250\n");
  const Outcome outcome = sh_on("mi250", R"(
    for cap in /sys/bus/pci/devices/0000:03:00.0/hwmon/*/power1_cap; do echo 250000000 >$cap; done
    gpuqual info >info
    gpuqual run --filter Node.PowerSettings --gpus 1 --out out
    gpuqual run --filter Node.PowerSettings --config site.toml --strict --out intended
    gpuqual run --filter Host.Iommu)");
  EXPECT_THAT(folder_.read("info"), HasSubstr("power cap 250 W of a default of 5"));
  EXPECT_EQ(report().json["verdict"], "fail");
  EXPECT_THAT(report().findings(), ElementsAre("power-limited@" + report().pci_of(1)));
  EXPECT_EQ(report().json["gpus"][1]["power_cap_w"], 250);
  EXPECT_EQ(report().json["gpus"][1]["performance_level"], "auto");
  EXPECT_THAT(report("intended").findings(), IsEmpty());
  EXPECT_THAT(last_line(outcome),
              StartsWith("PASS: 2 checks passed; filter Host.Iommu; warning power-limited ("));
}

}  // namespace
}  // namespace gpuqual::test
