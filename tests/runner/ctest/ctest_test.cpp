#include <gmock/gmock.h>

#include "tests/runner/ctest/ctest_folder.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;
using Statuses = std::map<std::string, std::string>;

TEST(Ctest, FailsTheFaultyGpuAloneAndRunsItAgainWithoutLosingEvidence) {
  const CtestFolder checks({"--virtual", "2xmi210", "--inject", "slow-hbm:gpu=1"});
  EXPECT_NE(checks.ctest({"-j2", "-R", "Bandwidth.Triad", "-L", "xnack-on", "-FC", "."}).code, 0);
  EXPECT_EQ(checks.statuses(), (Statuses{{"Bandwidth.Triad/xnack-on/gpu0", "run"},
                                         {"Bandwidth.Triad/xnack-on/gpu1", "fail"}}));

  EXPECT_THAT(checks.ctest({"--rerun-failed", "-FC", "."}).output, HasSubstr("slow-memory"));
  EXPECT_EQ(checks.statuses(), (Statuses{{"Bandwidth.Triad/xnack-on/gpu1", "fail"}}));
  for (const std::string run : {"results/Bandwidth.Triad-xnack-on-gpu1",
                                "earlier-failures/Bandwidth.Triad-xnack-on-gpu1.1"}) {
    EXPECT_EQ(Report(checks.folder.read(run + "/report.json")).json["verdict"], "fail");
  }
}

TEST(Ctest, SkipsAreSkipsAndBlockedIsAFailure) {
  const CtestFolder checks({"--virtual", "mi210", "--inject", "xnack-refused"});
  EXPECT_THAT(checks.ctest({"-R", "Xnack.MallocMemory"}).output, HasSubstr("INCONCLUSIVE"));
  EXPECT_EQ(checks.statuses(), (Statuses{{"Xnack.MallocMemory/xnack-off", "notrun"},
                                         {"Xnack.MallocMemory/xnack-on", "fail"},
                                         {"SomethingRan", "run"}}));
}

TEST(Ctest, SkipsAloneAreNoPassWhateverPassedBefore) {
  const CtestFolder checks({"--virtual", "mi210"});
  EXPECT_EQ(checks.ctest({"-R", "(Xnack.MallocMemory|Runtime.Answers)/xnack-off"}).code, 0);

  EXPECT_THAT(checks.ctest({"-R", "Xnack.MallocMemory/xnack-off"}).output,
              HasSubstr("every check was skipped"));
  EXPECT_EQ(checks.statuses(),
            (Statuses{{"Xnack.MallocMemory/xnack-off", "notrun"}, {"SomethingRan", "fail"}}));
  EXPECT_NE(checks.ctest({"--rerun-failed"}).code, 0);

  EXPECT_THAT(checks.ctest({"-R", "Xnack.MallocMemory/xnack-off|Ras.NoUncorrectableErrors"}).output,
              HasSubstr("all but the passive checks were skipped"));
}

TEST(Ctest, WhatSiblingsMeasuresAgainIsNotAmongTheChosenTests) {
  const CtestFolder checks({"--virtual", "2xmi210", "--inject", "slow-compute:gpu=1,factor=0.7"});
  checks.ctest({"-R", "Compute.DotInt8/xnack-off"});
  EXPECT_THAT(checks.ctest({"-R", "Xnack.MallocMemory/xnack-off/gpu0", "-j", "2"}).output,
              HasSubstr("every check was skipped"));
}

TEST(Ctest, AGpuThatOnlyItsSiblingsShowToBeSlowFails) {
  const CtestFolder checks({"--virtual", "2xmi210", "--inject", "slow-compute:gpu=1,factor=0.7"});
  const auto statuses_after = [&](const std::string& tests) {
    checks.ctest({"-R", tests, "-FC", "something-ran"});
    return checks.statuses();
  };
  const std::string test = "Compute.DotInt8/xnack-off/gpu";
  EXPECT_EQ(statuses_after(test + "0"), (Statuses{{test + "0", "run"}, {"Siblings", "notrun"}}));
  EXPECT_EQ(statuses_after(test + "1"), (Statuses{{test + "1", "run"}, {"Siblings", "fail"}}));
  EXPECT_THAT(checks.folder.read("junit.xml"),
              HasSubstr("FAIL Compute.DotInt8 (GPU 1, XNACK off)"));

  // The slow figure is of another node now.
  ASSERT_EQ(gpuqual({"ctest", checks.folder.path(), "--virtual", "2xmi210"}).code, 0);
  EXPECT_EQ(statuses_after(test + "0").at("Siblings"), "notrun");
  EXPECT_EQ(statuses_after(test + "1").at("Siblings"), "run");
}

TEST(Ctest, RunningSiblingsAgainMeasuresTheSlowGpuAgain) {
  // With no --virtual of its own the test list stays the same, as it does over a repair.
  const CtestFolder checks(Words{});
  const auto on_node = [](Words faults) {
    faults.insert(faults.begin(), {built("gpuqual"), "virtual", "2xmi210"});
    faults.emplace_back("--");
    return faults;
  };
  const Words slow = on_node({"--inject", "slow-compute:gpu=1,factor=0.7"});
  checks.ctest({"-R", "Compute.DotInt8/xnack-on"}, slow);
  ASSERT_EQ(checks.statuses().at("Siblings"), "fail");

  // As after a step of the clock, or a copy of the folder.
  last_write_time(checks.folder.path() / "checks.cmake",
                  std::filesystem::file_time_type::clock::now() + 24h);
  EXPECT_THAT(checks.ctest({"--rerun-failed"}, slow).output, HasSubstr("is measured again"));
  EXPECT_EQ(checks.statuses(), (Statuses{{"Siblings", "fail"}}));

  // A test that is blocked gives no figure, which must not clear the slow one.
  EXPECT_THAT(checks.ctest({"--rerun-failed"}, on_node({"--inject", "xnack-refused"})).output,
              HasSubstr("FAIL Compute.DotInt8 (GPU 1, XNACK on)"));

  EXPECT_EQ(checks.ctest({"--rerun-failed"}, on_node({})).code, 0);
  EXPECT_EQ(checks.statuses(), (Statuses{{"Siblings", "run"}}));
  EXPECT_TRUE(exists(checks.folder.path() / "earlier-failures/Compute.DotInt8-xnack-on-gpu1.1"));
}

TEST(Ctest, TheWatchdogEndsAHang) {
  const CtestFolder checks(
      {"--virtual", "mi210", "--inject", "kernel-hang:after=0", "--", "--timeout", "2s"});
  EXPECT_THAT(checks.ctest({"-R", "Runtime.Answers/xnack-off", "-FC", "."}).output,
              HasSubstr("1 hang"));
  EXPECT_EQ(checks.statuses(), (Statuses{{"Runtime.Answers/xnack-off", "fail"}}));
}

TEST(Ctest, ListsTheGpusOfTheNodeThatItRunsOn) {
  const Scratch outer;
  const std::string folder = outer / "a \"${b}\" ]] c";
  const auto on_node = [](const std::string& node, Words command) {
    command.insert(command.begin(), {"virtual", node, "--"});
    return gpuqual(command).output;
  };
  EXPECT_THAT(on_node("mi210", {built("gpuqual"), "ctest", folder}), HasSubstr("on 1 GPU"));
  EXPECT_THAT(on_node("2xmi250", {CTEST_PROGRAM, "--test-dir", folder, "-R",
                                  "Ras.NoUncorrectableErrors/gpu3"}),
              testing::ContainsRegex("rehearsal/Ras.NoUncorrectableErrors/gpu3 [. ]*Passed"));
}

TEST(Ctest, ALostGpuFailsItsTestsAndSoDoesANodeWithNone) {
  const CtestFolder lost({"--virtual", "2xmi210", "--inject", "missing-gpu:gpu=0"});
  lost.ctest({"-R", "Ras.NoUncorrectableErrors", "-FC", "."});
  EXPECT_EQ(lost.statuses(), (Statuses{{"Ras.NoUncorrectableErrors/gpu0", "fail"},
                                       {"Ras.NoUncorrectableErrors/gpu1", "run"}}));

  const CtestFolder none({"--virtual", "mi210", "--inject", "no-driver"});
  EXPECT_THAT(none.ctest({"-R", "Runtime.Answers/xnack-on", "-FC", "."}).output,
              HasSubstr("no-gpu"));
  EXPECT_EQ(none.statuses(), (Statuses{{"Runtime.Answers/xnack-on", "fail"}}));
}

TEST(Ctest, OptionsOfRunReachEachTest) {
  const CtestFolder checks(
      {"--virtual", "2xmi210", "--gpus", "1", "--", "--strict", "--seed", "7"});
  EXPECT_EQ(checks.ctest({"-R", "Ras.NoUncorrectableErrors"}).code, 0);
  const Report report(checks.folder.read("results/Ras.NoUncorrectableErrors/report.json"));
  EXPECT_EQ(report.json["seed"], 7);
  EXPECT_EQ(report.json["strict"], true);
  EXPECT_EQ(report.result("Ras.NoUncorrectableErrors", 1, nullptr)["status"], "pass");
}

TEST(Ctest, RefusesBadInputAndTouchesNothing) {
  const Scratch folder;
  folder.write("CTestTestfile.cmake", "mine");
  for (const auto& [options, complaint] :
       std::map<Words, std::string>{{{}, "holds other files"},
                                    {{"--gpus", "5"}, "5"},
                                    {{"--time-limit", "soon"}, "not a time"},
                                    {{"--", "--stirct"}, "--stirct"},
                                    {{"--", "--seed", "x"}, "--seed"},
                                    {{"--", "--filter", "Copy"}, "--filter is not for ctest"},
                                    {{"--", "--gpus", "0"}, "belongs before"}}) {
    Words command = {"ctest", folder.path(), "--virtual", "mi210"};
    command.insert(command.end(), options.begin(), options.end());
    const Outcome outcome = gpuqual(command);
    EXPECT_EQ(outcome.code, 2) << complaint;
    EXPECT_THAT(outcome.output, HasSubstr(complaint));
  }
  EXPECT_THAT(gpuqual({"ctest", folder / "new", "--overlap"}).output, HasSubstr("--virtual"));
  EXPECT_EQ(folder.read("CTestTestfile.cmake"), "mine");
}

}  // namespace
}  // namespace gpuqual::test
