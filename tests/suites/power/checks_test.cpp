// What the wake and clock checks say on virtual nodes in particular states.
#include <gmock/gmock.h>

#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

// The result on GPU 0.
Json result_of(const LiveNode& node, const std::string& check, const std::string& xnack = "off",
               Words more = {}) {
  more.insert(more.end(), {"--filter", check, "--xnack", xnack});
  return FinishedRun(more, node.environment()).report.result(check, 0, xnack);
}

// Runtime suspend is on, and the first hundred resumes work.
const Words kSuspendingNode = {"mi210", "--inject", "resume-failure:after=100"};

TEST(Wake, SeesASuspendThatItsOwnWatchingDoesNotPrevent) {
  const LiveNode node(kSuspendingNode);
  node.shell("echo 700 > $gpu/power/autosuspend_delay_ms");
  const Json result = result_of(node, "Wake.RuntimeSuspend");
  EXPECT_EQ(result["status"], "pass") << result["message"];
  EXPECT_EQ(result["notes"]["deepest state seen"], "runtime-suspend");
}

TEST(Wake, AGpuThatNeverSuspendedIsNoPass) {
  EXPECT_EQ(result_of(LiveNode({"mi210"}), "Wake.RuntimeSuspend")["status"], "skip");

  const LiveNode node(kSuspendingNode);
  node.shell("echo 1000 > $gpu/power/autosuspend_delay_ms");
  const Child other_monitor(
      {"sh", "-c", "while cat /sys/bus/pci/devices/*/pp_dpm_sclk > /dev/null; do sleep 0.1; done"},
      node.environment());
  const Json result = result_of(node, "Wake.RuntimeSuspend", "off", {"--idle", "2"});
  EXPECT_EQ(result["status"], "blocked");
  EXPECT_THAT(result["message"], HasSubstr("had not suspended after 2 s idle"));
}

TEST(Wake, AHangNamesTheWorkAndTheGapThatIdleChose) {
  const Words node = {"mi210", "--inject", "copy-hang-after-idle:idle=7"};
  const Json result =
      result_of(LiveNode(node), "Wake.FirstCopy", "on", {"--idle=7.5", "--timeout=7"});
  EXPECT_EQ(result["status"], "hang");
  EXPECT_EQ(result["step"], "copy from pinned memory after 7.5 s idle");
  EXPECT_EQ(result_of(LiveNode(node), "Wake.FirstCopy", "on", {"--idle=0"})["status"], "pass");
}

TEST(Wake, IdleAlsoComesBeforeOtherChecks) {
  const FinishedRun run(
      {"--virtual=mi210", "--filter=Runtime.Answers", "--xnack=off", "--idle=0.3"});
  EXPECT_EQ(run.outcome.code, 0);
  EXPECT_THAT(run.folder.read("events.jsonl"), HasSubstr("the first work after 0.3 s idle"));
}

TEST(Clocks, ALowClockWithAReasonIsNoFault) {
  const LiveNode node({"mi210"});
  node.shell("echo low > $gpu/power_dpm_force_performance_level");
  const Json pinned = result_of(node, "Clocks.UnderLoad");
  EXPECT_EQ(pinned["status"], "warn");
  EXPECT_THAT(pinned["message"], HasSubstr("level low"));

  node.shell(R"(echo auto > $gpu/power_dpm_force_performance_level
                echo 100000000 | tee $gpu/hwmon/*/power1_cap)");
  const Json capped = result_of(node, "Clocks.UnderLoad");
  EXPECT_EQ(capped["status"], "pass") << capped["message"];
  EXPECT_THAT(capped["notes"]["held by the power cap"], HasSubstr("cap 100 W"));
}

TEST(Clocks, AClockThatNeverFallsIsAWarning) {
  const Json result =
      result_of(LiveNode({"mi210", "--inject", "stuck-clock:mhz=1700"}), "Clocks.RiseAndReturn");
  EXPECT_EQ(result["status"], "warn");
  EXPECT_THAT(result["message"], HasSubstr("stays high"));
}

TEST(PowerControl, LeavesManualClocksAlone) {
  const LiveNode node({"mi210"});
  node.shell("echo manual > $gpu/power_dpm_force_performance_level");
  const std::string original = node.settings();
  const Json result = result_of(node, "PowerControl.Level", "off", {"--allow-power-control"});
  EXPECT_EQ(result["status"], "blocked");
  EXPECT_EQ(node.settings(), original);
}

TEST(PowerControl, RestoresAfterAFailure) {
  const LiveNode node({"mi210", "--inject", "clock-switch-corruption"});
  const std::string original = node.settings();
  EXPECT_EQ(result_of(node, "PowerControl.Level")["status"], "skip");

  const FinishedRun run(power_control_run("EngineClock"), node.environment());
  EXPECT_THAT(run.report.findings(),
              testing::ElementsAre("clock-switch-corruption@" + run.report.pci_of(0)));
  EXPECT_EQ(node.settings(), original);
}

}  // namespace
}  // namespace gpuqual::test
