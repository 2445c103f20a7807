// The commands, their errors and their exit codes.
#include <gmock/gmock.h>

#include "core/model/check_spec.hpp"
#include "core/model/finding.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

TEST(CommandLine, BadArgumentsExit2AndNameTheCause) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "run"},
      {{"qualify"}, "qualify"},
      {{"run", "--level", "deep"}, "choose from health, quick, standard, soak"},
      {{"run", "--xnack", "1"}, "on, off, both"},
      {{"run", "--duration", "soon"}, "'soon' is not a time"},
      {{"run", "--seed", "-4"}, "--seed"},
      {{"run", "--expect", "2xh100"}, "mi210"},
      {{"run", "--inject", "slow-hbm"}, "--virtual"},
      {{"run", "--virtual", "mi999"}, "mi999"},
      {{"run", "--virtual", "mi210", "--inject", "gremlin"}, "gremlin"},
      {{"run", "--virtual", "mi210", "--inject", "slow-hbm:gpu=1"}, "gpu"},
      {{"run", "--virtual", "mi210", "--gpus", "1"}, "there is no GPU '1'"},
      {{"run", "--virtual", "mi210", "--out", "/dev/null/x"}, "/dev/null/x"},
      {{"report", "/no/such/run"}, "/no/such/run"},
      {{"diagnose", "/no/such/log"}, "/no/such/log"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = gpuqual(arguments);
    EXPECT_EQ(outcome.code, 2) << outcome.output;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(CommandLine, NoGpuFailsAndSaysWhy) {
  for (const auto& [fault, cause] :
       std::map<std::string, std::string>{{"no-driver", "no driver"},
                                          {"no-permission", "no permission on /dev/kfd"},
                                          {"no-device", "no device"}}) {
    const FinishedRun run({"--virtual", "mi210", "--inject", fault});
    EXPECT_EQ(run.outcome.code, 1);
    EXPECT_THAT(run.outcome.output, HasSubstr(cause));
    EXPECT_THAT(run.report.findings(), testing::Contains("no-gpu"));
  }
}

TEST(CommandLine, AFilterPatternThatSelectsNothingIsRefused) {
  const Outcome outcome = gpuqual({"run", "--virtual", "mi210", "--filter", "Bandwith,Runtime"});
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output, HasSubstr("unknown check 'Bandwith'; did you mean 'Bandwidth'?"));
}

TEST(CommandLine, ExpectComparesTheNode) {
  EXPECT_EQ(
      gpuqual({"run", "--level", "health", "--virtual", "2xmi250", "--expect", "2XMI250"}).code, 0);
  const FinishedRun run({"--level", "health", "--virtual", "2xmi250", "--expect", "4xmi250"});
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("unexpected-node"));
}

TEST(CommandLine, AVirtualSkuWithoutCodeNamesTheCause) {
  const bool has_mi300 = build_has_code_for("gfx942");
  if (has_mi300 && build_has_code_for("gfx900")) GTEST_SKIP() << "this build has code for both";
  const Outcome outcome = gpuqual({"run", "--virtual", has_mi300 ? "mi25" : "mi300x"});
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output, HasSubstr("this build has no code for gfx9"));
}

TEST(CommandLine, InfoShowsGpusAndLeavesOutMissingSensors) {
  const Json info = Json::parse(gpuqual({"info", "--json", "--virtual", "mi250"}).output);
  EXPECT_EQ(info["virtual"], true);
  ASSERT_EQ(info["gpus"].size(), 2);
  EXPECT_EQ(info["gpus"][1]["sku"], "mi250");
  EXPECT_GT(info["gpus"][0]["sample"]["sensors"]["power_w"], 0);
  EXPECT_FALSE(info["gpus"][1]["sample"]["sensors"].contains("power_w"));
}

TEST(CommandLine, EveryCheckHasAPurposeAndAFindingWithAdvice) {
  const BuildDescription build = listed_build();
  const std::string table = gpuqual({"list"}).output;
  ASSERT_THAT(build.checks, testing::Not(testing::IsEmpty()));
  for (const CheckSpec& check : build.checks) {
    EXPECT_THAT(table, HasSubstr(check.name));
    EXPECT_NE(check.purpose, "") << check.name;
    EXPECT_NE(find_kind(check.finding.name), nullptr) << check.name;
    const bool needs_own_process = check.runtime == Runtime::kLater || !check.environment.empty();
    EXPECT_FALSE(needs_own_process && check.scope == Scope::kGpu) << check.name;
  }
}

TEST(CommandLine, TheSupervisorLinksNoGpuLibrary) {
  const std::string libraries = execute({"ldd", built("gpuqual")}).output;
  EXPECT_THAT(libraries, HasSubstr("libc.so"));
  EXPECT_THAT(libraries, testing::Not(testing::ContainsRegex("libamdhip|libhsa|librocm|libdrm")));
}

TEST(SuitesAlone, RunsWithGoogleTestFlags) {
  const auto suites = [](const Words& node, const Words& flags) {
    Words command = {"virtual"};
    for (const Words& part : {node, {"--", built("gpuqual-suites")}, flags}) {
      command.insert(command.end(), part.begin(), part.end());
    }
    return gpuqual(command);
  };
  const Outcome passed =
      suites({"2xmi210"}, {"--gtest_filter=Xnack.MallocMemory", "--gpus=1", "--xnack=on"});
  EXPECT_EQ(passed.code, 0);
  EXPECT_THAT(passed.output, HasSubstr("[  PASSED  ] 1 test."));
  EXPECT_EQ(suites({"mi210", "--inject", "slow-hbm"}, {"--gtest_filter=Bandwidth.Dot"}).code, 1);
  EXPECT_EQ(suites({"mi210", "--inject", "no-device"}, {}).code, 1);
  EXPECT_EQ(suites({"mi210"}, {"--gtest_filter=Nothing.*"}).code, 3);
  EXPECT_EQ(suites({"mi210"}, {"--xnack=maybe"}).code, 2);
}

}  // namespace
}  // namespace gpuqual::test
