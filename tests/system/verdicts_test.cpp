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

TEST(Verdicts, EveryPatternThatSelectsNothingIsNamed) {
  const FinishedRun run = run_with("--virtual mi210 --filter Node.GpusPresent,Nope1,Nope2");
  EXPECT_THAT(dump(run.report.json["findings"]),
              testing::AllOf(HasSubstr("Nope1"), HasSubstr("Nope2")));
}

}  // namespace

}  // namespace gpuqual::test
