// Machines with a Radeon, the numbers by which users know GPUs, and output for scripts.
#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using MixedMachine = InShell;
using RunOutput = InShell;

TEST_F(MixedMachine, ARadeonIsLeftOutAndBlocksNothing) {
  const Outcome outcome = sh_on("3xmi210 --inject radeon:gpu=2",
                                "gpuqual run --filter Node,Runtime.Answers,Peer.Kernel --out out");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  const Report result = report();
  EXPECT_THAT(result.findings(), testing::IsEmpty());
  EXPECT_EQ(result.result("Runtime.Answers", 1, "off")["status"], "pass");
  EXPECT_EQ(result.result("Peer.Kernel", nullptr, "off")["status"], "pass");
  EXPECT_THAT(result.result("Runtime.Answers", 1, "on")["message"].dump(),
              HasSubstr("XNACK off beside GPU 2"));
  EXPECT_THAT(outcome.output, HasSubstr("GPU 2 (0000:43:00.0): a Radeon or an integrated GPU"));
}

TEST_F(MixedMachine, WithOnlyARadeonTheRunSaysSoAndFailsNothing) {
  const std::string laptop = "mi210 --inject radeon:integrated=1";
  const Outcome outcome = sh_on(laptop, "gpuqual run --strict --out out");
  EXPECT_EQ(outcome.code, 3) << outcome.output;
  EXPECT_THAT(last_line(outcome), HasSubstr("not supported yet"));
  EXPECT_THAT(report().findings(), testing::ElementsAre("unsupported-gpu"));
  EXPECT_THAT(sh_on(laptop, "gpuqual info").output, HasSubstr("integrated GPU (gfx1036)"));
}

// The Radeon is first in KFD's order, and so HIP's device 0.
TEST_F(MixedMachine, ARadeonCountsInTheMasksOfSlurm) {
  const std::string node = "3xmi210 --inject radeon:gpu=2";
  sh_on(node,
        "SLURM_JOB_ID=1 ROCR_VISIBLE_DEVICES=0,1 gpuqual run --filter Identity.MatchesProfile "
        "--out out");
  EXPECT_THAT(report().json["results"], testing::SizeIs(1));
  EXPECT_EQ(report().json["results"][0]["gpu"], 1);
  const Outcome named = sh_on(node, "gpuqual run --gpus 2");
  EXPECT_EQ(named.code, 2);
  EXPECT_THAT(named.output, HasSubstr("does not support yet"));
}

TEST_F(MixedMachine, TheHipIndexIsTheRuntimesOwn) {
  const std::string node = "3xmi210 --inject radeon:gpu=1";
  const Json info = Json::parse(sh_on(node, "gpuqual info --json").output);
  ASSERT_EQ(info["gpus"].size(), 2);
  if (sh("command -v rocminfo").code != 0) GTEST_SKIP() << "rocminfo is not installed";
  for (const Json& gpu : info["gpus"]) {
    const std::string mask = "ROCR_VISIBLE_DEVICES=" + gpu["hip_index"].dump();
    EXPECT_THAT(sh_on(node, mask + " rocminfo").output,
                HasSubstr("GPU-" + gpu["unique_id"].get<std::string>()));
  }
}

TEST_F(MixedMachine, FindingsAndInfoGiveTheHipIndexAndTheRenderNode) {
  const Outcome outcome = sh_on("2xmi210 --inject pcie-downtrain:gpu=0",
                                "gpuqual info; gpuqual run --filter Node.PcieLinks --out out");
  EXPECT_THAT(outcome.output, HasSubstr("known as  HIP 0, renderD128"));
  EXPECT_THAT(outcome.output, HasSubstr("on GPU 0 (0000:03:00.0), HIP 1, renderD129"));
  EXPECT_EQ(report().json["gpus"][0]["hip_index"], 1);
}

TEST_F(RunOutput, QuietIsTheVerdictAfterTheNoticeOfARehearsal) {
  const Outcome outcome = sh_on_node(cheap_run_ + "--quiet --out out");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(split(outcome.output, "\n"),
              testing::ElementsAre(StartsWith("REHEARSAL"), StartsWith("PASS: ")));
}

TEST_F(RunOutput, JsonIsTheReportAndNothingElse) {
  const Outcome outcome = sh_on("mi210 --inject pcie-downtrain",
                                "gpuqual run --filter Node.PcieLinks --json --out out >printed");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(folder_.read("printed"), folder_.read("out/report.json"));
  EXPECT_THAT(last_line(outcome), StartsWith("FAIL: pcie-downtrain"));

  EXPECT_EQ(sh_on_node(cheap_run_ + "--json --quiet >printed").code, 0);
  EXPECT_EQ(Json::parse(folder_.read("printed"))["verdict"], "pass");
}

TEST_F(RunOutput, JsonIsAloneAlsoWhenAHungProcessIsHeld) {
  sh_on("mi210 --inject kernel-hang:after=0",
        "gpuqual run --filter Runtime.Answers --xnack off --timeout 2s --hold --json --out out "
        ">printed & until [ -e out/held.txt ] || [ -s printed ]; do sleep 0.1; done; "
        "kill $!; wait");
  EXPECT_EQ(folder_.read("printed"), folder_.read("out/report.json"));
}

}  // namespace
}  // namespace gpuqual::test
