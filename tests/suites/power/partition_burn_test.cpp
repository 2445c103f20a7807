// A burn on a partition that has no sensors of its own.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

TEST(PartitionBurn, StopsAtTheDevicesCriticalTemperatureAndLetsItCool) {
  if (!build_has_code_for("gfx942")) GTEST_SKIP() << "this build has no code for gfx942";
  const FinishedRun run({"--virtual", "mi300x", "--partition", "cpx", "--gpus", "3", "--filter",
                         "Burn", "--burn", "60s", "--inject",
                         "thermal-throttle:gpu=3,seconds=0.5"});
  const Json& burn = run.report.result("Burn.Sustained", 3, "off");
  EXPECT_EQ(burn["status"], "fail");
  EXPECT_THAT(burn["message"].dump(),
              testing::ContainsRegex("stopped after .* critical temperature"));
  EXPECT_THAT(burn["measurements"].dump(), testing::HasSubstr("time to settle"));
}

}  // namespace
}  // namespace gpuqual::test
