// Names, figures, and the pattern in failures.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/judge/test_table.hpp"
#include "runner/user_tests/name_filter.hpp"
#include "runner/user_tests/test_environment.hpp"
#include "runner/user_tests/test_figures.hpp"
#include "runner/user_tests/test_outcome.hpp"
#include "runner/user_tests/workload.hpp"
#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

std::vector<std::string> selected_by(const std::string& text) {
  std::vector<std::string> names = {"Copy.Big", "Copy.Small", "conv-2d", "conv-3d", "a, b [x]"};
  const NameFilter filter("--filter", text, names);
  std::erase_if(names, [&](const std::string& name) { return !filter.selects(name); });
  return names;
}

TEST(NameFilter, TakesNamesThatHoldItsSeparators) {
  using testing::ElementsAre;
  EXPECT_THAT(selected_by("conv-2d"), ElementsAre("conv-2d"));
  EXPECT_THAT(selected_by("a, b [x]"), ElementsAre("a, b [x]"));
  EXPECT_THAT(selected_by("conv-*,-conv-3d"), ElementsAre("conv-2d"));
  EXPECT_THAT(selected_by("copy.*-Copy.Big"), ElementsAre("Copy.Small"));
  EXPECT_THAT(selected_by("Copy.Big:conv-3d"), ElementsAre("Copy.Big", "conv-3d"));
  EXPECT_THROW(selected_by("Copy.Bug"), std::invalid_argument);
}

TEST(TestFigures, APropertyIsAFigureOnlyIfItIsANumber) {
  EXPECT_EQ(describe(parse_figure("rate", "1333 GB/s").value()), "rate 1333 GB/s");
  EXPECT_EQ(parse_figure("time", "2.5e-3s")->value, 0.0025);
  EXPECT_EQ(parse_figure("count", " 7 ")->unit, "");
  for (const char* text : {"", "nan GB/s", "inf", "1e999", "0x1f", "5.2.3", "3x3", "gfx90a"})
    EXPECT_FALSE(parse_figure("x", text)) << text;
}

Result judged_output(const std::string& output, const Condition& condition = {}) {
  const Site site = Site::parse(TextFile{"site.toml", R"(version = 1
[[measurement]]
check = "Command"
name = "rate"
pattern = 'rate: (\S+)'
unit = "GB/s"
[[limit]]
check = "Command"
measurement = "rate"
floor = 100
)"},
                                std::nullopt);
  TestFigures figures(site, "Command");
  for (const std::string& line : split(output, "\n")) figures.take_line(line);
  Result result{{"Command", 0, Xnack::kOff, condition}};
  figures.judge(MadeRun().node.gpus[0], result);
  return result;
}

TEST(TestFigures, ALimitIsMetOnlyByAFigure) {
  EXPECT_EQ(judged_output("rate: 1\nrate: 101").status, Status::kPass);
  EXPECT_EQ(judged_output("rate: 99").status, Status::kFail);
  EXPECT_EQ(judged_output("nothing").status, Status::kBlocked);
  EXPECT_EQ(judged_output("rate: 101\nrate: nan").status, Status::kBlocked);
  EXPECT_EQ(judged_output("rate: 99", {.switched = Switch::kCap}).status, Status::kPass);
}

TEST(TestOutcome, ReadsTheReportOfGoogleTest16) {
  const std::vector<GtestCase> cases = parse_gtest_report(
      R"(<testsuites><testcase name="B" status="run" time="0" classname="A" rate="5 GB/s" />
         <testcase name="C" status="run" classname="A"><failure message="x &amp;lt; y" type="">
         <![CDATA[<testcase name="Forged" status="run">]]></failure></testcase></testsuites>)");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_THAT(cases[0].properties, testing::ElementsAre(testing::Pair("rate", "5 GB/s")));
  EXPECT_EQ(cases[1].message, "x &lt; y");
  EXPECT_EQ(judge_ending({.gtest_name = "A.B"}, {.gtest_cases = cases}).status, Status::kPass);
  EXPECT_EQ(judge_ending({.gtest_name = "A.C"}, {.gtest_cases = cases}).status, Status::kFail);
  EXPECT_EQ(judge_ending({.gtest_name = "A.D"}, {.gtest_cases = cases}).status, Status::kBlocked);
}

TEST(TestEnvironment, SeesTheModeThatATestSetsItself) {
  const auto mode_of = [](const std::vector<std::string>& command) {
    return own_xnack_mode({.command = command});
  };
  EXPECT_EQ(mode_of({"cmake", "-E", "env", "HSA_XNACK=1", "a"}), Xnack::kOn);
  EXPECT_EQ(mode_of({"sh", "-c", "cd x; export HSA_XNACK='0'; a"}), Xnack::kOff);
  EXPECT_EQ(mode_of({"env", "-u", "HSA_XNACK", "a"}), Xnack::kOff);
  EXPECT_EQ(mode_of({"printenv", "HSA_XNACK"}), std::nullopt);
  EXPECT_EQ(mode_of({"sh", "-c", "test $HSA_XNACK = 1"}), std::nullopt);
}

// Each letter of `outcomes` is a pass, a failure or a skip: XNACK off and then on, each without
// and with a gap.
void add_row(MadeRun& made, const std::string& name, const std::string& outcomes, int gpu = 0) {
  const std::map<char, Status> statuses = {
      {'p', Status::kPass}, {'f', Status::kFail}, {'s', Status::kSkip}};
  for (size_t i = 0; i < outcomes.size(); ++i) {
    made.add({name, gpu, i < 2 ? Xnack::kOff : Xnack::kOn, Condition{i % 2 == 0 ? 0.0 : 6.0}},
             statuses.at(outcomes[i]));
  }
}

std::string pattern_in(const MadeRun& made) {
  gpuqual::Run run;
  for (const Event& event : made.events()) run.apply(event);
  return test_table_of(run).pattern;
}

TEST(TestTable, SaysWhatTheFailuresShare) {
  MadeRun made;
  add_row(made, "fine", "pppp");
  EXPECT_EQ(pattern_in(made), "");
  add_row(made, "a", "ppff");
  EXPECT_EQ(pattern_in(made), "1 test fails (a), with XNACK on only");
  add_row(made, "b", "pppf");
  EXPECT_EQ(pattern_in(made), "2 tests fail, all with XNACK on only; 1 of them after idle only");
}

TEST(TestTable, ASkipIsNoEvidenceForAPattern) {
  MadeRun made;
  add_row(made, "a", "ssff");
  EXPECT_EQ(pattern_in(made), "1 test fails (a)");
}

bool blames_a_gpu(const MadeRun& made) {
  return pattern_in(made).find("on GPU 1 only") != std::string::npos;
}

TEST(TestTable, BlamesAGpuOnlyIfItsLikePassedTooOftenForChance) {
  MadeRun made("n0", 3);
  add_row(made, "a", "ffff", 1);
  EXPECT_EQ(pattern_in(made), "1 test fails (a)");
  add_row(made, "a", "pppp", 0);
  EXPECT_THAT(pattern_in(made),
              testing::StartsWith("1 test fails (a); every failure was on GPU 1"));
  add_row(made, "a", "ffff", 1);
  add_row(made, "a", "pppp", 0);
  EXPECT_EQ(pattern_in(made), "1 test fails (a), on GPU 1 only");
  add_row(made, "a", "pppf", 2);
  EXPECT_EQ(pattern_in(made), "1 test fails (a)");
}

TEST(TestTable, ManyTestsBlameAGpuTogetherUnlessOthersAreFlakyElsewhere) {
  MadeRun made("n0", 2);
  for (int test = 1; test <= 8; ++test) {
    EXPECT_FALSE(blames_a_gpu(made)) << test;
    add_row(made, std::to_string(test), "p", 0);
    add_row(made, std::to_string(test), "f", 1);
  }
  add_row(made, "broken", "f", 0);
  add_row(made, "broken", "f", 1);
  EXPECT_EQ(pattern_in(made), "9 tests fail; 8 of them on GPU 1 only");
  add_row(made, "flaky", "f", 0);
  add_row(made, "flaky", "p", 1);
  EXPECT_FALSE(blames_a_gpu(made));
}

TEST(Workload, ATestMayBeSilentForAsLongAsCtestAllowsUnlessTimeoutIsGiven) {
  EXPECT_EQ(silence_allowed({.arguments = {"run", "--", "a", "--timeout"}}).count(), 1500);
  EXPECT_EQ(silence_allowed({.arguments = {"run", "--timeout", "30s"}}).count(), 30);
}

}  // namespace
}  // namespace gpuqual::test
