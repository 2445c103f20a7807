// Trouble of the host blocks a run, is named, and fails no GPU.
#include <gmock/gmock.h>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class HostTrouble : public InShell {
 protected:
  void expect_blocked_by(const std::string& cause, const Outcome& outcome) const {
    ASSERT_EQ(outcome.code, 3) << outcome.output;
    EXPECT_THAT(report().findings(), ElementsAre("host-trouble"));
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }

  const std::string run_ = "gpuqual run --filter Runtime.Answers --xnack off --strict --out out ";
  const std::string once_it_idles_ =
      "--idle 3s & until grep -qs 'idle for' out/events.jsonl; do sleep 0.05; done; ";
};

TEST_F(HostTrouble, NoTemporaryFolder) {
  expect_blocked_by("/nonexistent (TMPDIR)", sh_on_node("TMPDIR=/nonexistent " + run_));
}

TEST_F(HostTrouble, LimitsOfTheProcess) {
  for (const std::string limit : {"-f 2000", "-v 1000000", "-n 40"}) {
    expect_blocked_by("`ulimit " + limit.substr(0, 2),
                      sh_on_node("rm -rf out; ulimit " + limit + "; " + run_));
  }
}

TEST_F(HostTrouble, AStoppedMonitor) {
  expect_blocked_by("gpuqual-monitor was stopped", sh_on_node(run_ + once_it_idles_ + R"(
    for child in $(cat /proc/$!/task/$!/children); do
      grep -q monitor /proc/$child/comm && kill -STOP $child
    done; wait $!)"));
}

TEST_F(HostTrouble, ASiblingsRenderNodeFailsNoOtherGpu) {
  sh_on("2xmi210 --inject no-render-access:gpu=1", run_ + "--gpus 0");
  EXPECT_NE(report().json["verdict"], "fail");
  EXPECT_THAT(report().findings(), testing::IsSubsetOf({"host-trouble"}));
}

TEST_F(HostTrouble, AHoldOnRocmSmisLockCostsNoReading) {
  if (!std::filesystem::exists(GPUQUAL_BINARY_DIR "/tests/bin/smi-lock-holder"))
    GTEST_SKIP() << "this ROCm has no rocm-smi";
  const std::string hold = shell_command({GPUQUAL_BINARY_DIR "/tests/bin/smi-lock-holder"}) +
                           " >held & until [ -s held ]; do sleep 0.05; done; ";
  for (const std::string& script :
       {hold + run_ + "; code=$?; kill $!; exit $code",
        run_ + once_it_idles_ + "run=$!; " + hold + "wait $run; code=$?; kill $!; exit $code"}) {
    const Outcome outcome = sh_on_node("rm -rf out held; " + script);
    EXPECT_EQ(outcome.code, 0) << outcome.output;
    EXPECT_THAT(report().findings(), IsEmpty());
    EXPECT_THAT(folder_.read("out/telemetry.csv"), HasSubstr("temperature_c"));
  }
}

}  // namespace
}  // namespace gpuqual::test
