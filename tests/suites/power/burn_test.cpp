// The memory patterns and the burn, on a faulty virtual GPU.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

TEST(MemoryPatterns, EachFindsAStuckBitAndNamesIt) {
  const FinishedRun run({"--virtual", "mi210", "--filter", "Memory", "--xnack", "off", "--inject",
                         "vram-stuck-bit:offset=0x1345675,bit=7,value=0"});
  ASSERT_THAT(run.report.results_with("fail"), testing::SizeIs(7)) << run.outcome.output;
  for (const Json& result : run.report.json["results"]) {
    EXPECT_THAT(result["message"].dump(), HasSubstr("0x1345670; bit mask 0x0000800000000000"));
  }
}

TEST(Burn, NamesTheUnitThatWentWrong) {
  for (const auto& [fault, unit] : {std::pair{"bad-alu:cu=0", "the vector units"},
                                    {"bad-mfma:cu=0", "the matrix cores"},
                                    {"thermal-throttle:seconds=0.5", "critical temperature"}}) {
    const FinishedRun run(
        {"--virtual", "mi210", "--filter", "Burn", "--burn", "60s", "--inject", fault});
    const Json& burn = run.report.result("Burn.Sustained", 0, "off");
    EXPECT_EQ(burn["status"], "fail");
    EXPECT_THAT(burn["message"].dump(),
                testing::AllOf(HasSubstr("stopped after"), HasSubstr(unit)));
  }
}

TEST(Burn, RunsInOneModeAndLetsTheGpuCool) {
  const FinishedRun run({"--virtual", "mi210", "--filter", "Burn,Runtime.Answers", "--burn", "3s"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.json["results"], testing::SizeIs(3));
  const auto hottest = [&](const char* check, const char* xnack) -> double {
    return run.report.result(check, 0, xnack)["telemetry"]["sensors"]["temperature_c"]["max"];
  };
  EXPECT_LT(hottest("Runtime.Answers", "on"), hottest("Burn.Sustained", "off") - 5);
}

}  // namespace
}  // namespace gpuqual::test
