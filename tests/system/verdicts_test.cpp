// The verdict and the blame, where one part of a run could mislead another.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

FinishedRun run_with(const std::string& arguments) { return FinishedRun(split(arguments, " ")); }

TEST(Verdicts, ASlowBurnIsNotCalledHeat) {
  const FinishedRun run = run_with(
      "--virtual 2xmi210 --inject slow-hbm:gpu=1,factor=0.02 --filter Burn --burn 2s --xnack off");
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), testing::Contains("behind-siblings@" + run.report.pci_of(1)));
  EXPECT_THAT(run.report.findings(), testing::Not(testing::Contains(HasSubstr("thermal"))));
}

TEST(Verdicts, StrictLeavesABlockedCheckInconclusive) {
  const FinishedRun run = run_with(
      "--virtual mi210 --inject slow-timestamps:factor=0.1 --filter Bandwidth.Copy --xnack off "
      "--strict");
  EXPECT_EQ(run.outcome.code, 3);
  EXPECT_THAT(run.report.findings(), ElementsAre("impossible-rate@" + run.report.pci_of(0)));
}

TEST(Verdicts, ACheckOfTheNodeDoesNotUseAGpuThatHasNotAnswered) {
  const FinishedRun run = run_with(
      "--virtual 2xmi210 --inject kernel-hang:gpu=1,after=0,count=0 --xnack off --timeout 5s "
      "--filter Runtime.Answers,Peer.Kernel,Peer.CopyEngine");
  EXPECT_THAT(run.report.findings(), ElementsAre("hang@" + run.report.pci_of(1)));
  for (const char* check : {"Peer.Kernel", "Peer.CopyEngine"}) {
    const Json& result = run.report.result(check, nullptr, "off");
    EXPECT_EQ(result["status"], "blocked");
    EXPECT_THAT(result["message"].get<std::string>(), HasSubstr("GPU 1 has not answered"));
  }
  EXPECT_THAT(run.report.result("Runtime.Answers", 1, "off")["repeat"].get<std::string>(),
              HasSubstr("--timeout 5s"));
}

TEST(Verdicts, ABurnWithoutATemperatureSaysSoUnderNotCovered) {
  const FinishedRun run =
      run_with("--virtual mi210 --inject virtual-function --filter Burn --burn 1s --xnack off");
  EXPECT_THAT(dump(run.report.json["not_covered"]), HasSubstr("shows no temperature"));
}

TEST(Verdicts, EveryPatternThatSelectsNothingIsAnError) {
  const Outcome outcome =
      gpuqual({"run", "--virtual", "mi210", "--filter", "Bandwith,Runtime,Nope2"});
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output,
              testing::AllOf(HasSubstr("did you mean 'Bandwidth'?"), HasSubstr("Nope2")));
}

TEST(Verdicts, ASlowMajorityFailsAndTheHealthyGpuDoesNot) {
  const FinishedRun run = run_with(
      "--virtual 3xmi210 --inject slow-compute:gpu=1,factor=0.88 --inject "
      "slow-compute:gpu=2,factor=0.88 --filter Compute.FmaFp32 --xnack off");
  EXPECT_THAT(run.report.findings(), ElementsAre("slow-compute@" + run.report.pci_of(1),
                                                 "slow-compute@" + run.report.pci_of(2)));
}

// At 0.88 the rate stays under the peak, and the slow GPU's rates look normal.
TEST(Verdicts, WrongTimestampsBlameTheirOwnGpu) {
  for (const std::string faults :
       {"slow-timestamps:gpu=1,factor=0.88",
        "slow-timestamps:gpu=1,factor=0.5 --inject slow-compute:gpu=1,factor=0.5"}) {
    const FinishedRun run =
        run_with("--virtual 2xmi210 --filter Compute.FmaFp32 --xnack off --inject " + faults);
    EXPECT_EQ(run.outcome.code, 3) << faults;
    EXPECT_THAT(run.report.findings(), ElementsAre("impossible-rate@" + run.report.pci_of(1)));
  }
}

TEST(Verdicts, OurOwnPageFaultDoesNotFailALaterPartition) {
  if (!build_has_code_for("gfx942")) GTEST_SKIP() << "this build has no code for gfx942";
  const FinishedRun run =
      run_with("--virtual mi300x --partition cpx --gpus 3 --filter Protection.PageableMemory");
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
}

TEST(Verdicts, AFindingNamesAllThatItsCheckFound) {
  const FinishedRun run =
      run_with("--virtual 3xmi210 --inject odd-firmware:gpu=1 --filter Node.FirmwareAlike");
  EXPECT_THAT(run.outcome.output,
              testing::ContainsRegex("has mec firmware.*\n  GPU 1 has smc firmware"));
}

}  // namespace

}  // namespace gpuqual::test
