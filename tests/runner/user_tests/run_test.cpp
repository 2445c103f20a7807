// `gpuqual run` with a user's tests, end to end on virtual nodes.
#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(OwnTests, EachEndsInItsOwnWayAndNoneBlamesTheNode) {
  const FinishedRun run({"--virtual", "mi210", "--xnack", "off", "--suite", SAMPLE_SUITE},
                        {{"GTEST_FILTER", "Nothing"}, {"GTEST_TOTAL_SHARDS", "9"}});
  for (const auto& [name, status] : TextMap{{"Ends.Passes", "pass"},
                                            {"Ends.Fails", "fail"},
                                            {"Ends.Skips", "skip"},
                                            {"Ends.DISABLED_Never", "skip"},
                                            {"Ends.ExitsEarly", "fail"},
                                            {"Ends.Aborts", "crash"},
                                            {"Small/Typed.IsEven/0", "pass"},
                                            {"Small/Typed.IsEven/1", "fail"},
                                            {"Odd.a-b:c <d>", "pass"}}) {
    EXPECT_EQ(run.report.result(name, 0, "off")["status"], status) << name;
  }
  const Json& failed = run.report.result("Ends.Fails", 0, "off");
  EXPECT_THAT(failed["message"].get<std::string>(), HasSubstr("as <planned> & \"quoted\""));
  EXPECT_THAT(run.folder.read(failed["notes"]["log"]), HasSubstr("[ RUN      ] Ends.Fails"));
  EXPECT_EQ(run.report.result("Ends.Skips", 0, "off")["message"], "no such feature");
  const Json& measured = run.report.result("Figures.Rate", 0, "off");
  EXPECT_EQ(measured["measurements"].at(0)["value"], 1333);
  EXPECT_EQ(measured["notes"]["solver"], "winograd");
  EXPECT_THAT(run.report.findings(), ElementsAre("test-failed"));
  EXPECT_THAT(run.folder.read("report.html"), Not(HasSubstr("out of service")));
}

TEST(OwnTests, AHangCostsOneTestAndThePatternIsNamed) {
  const FinishedRun run({"--virtual", "mi210", "--suite", SAMPLE_SUITE, "--filter", "Modes,Figures",
                         "--timeout", "4s"});
  const Json& hung = run.report.result("Modes.HangsWithXnack", 0, "on");
  EXPECT_EQ(hung["status"], "hang");
  EXPECT_FALSE(hung["evidence"]["threads"].empty());
  EXPECT_THAT(run.report.json["reason"].get<std::string>(),
              HasSubstr("1 test fails (Modes.HangsWithXnack), with XNACK on only"));
  EXPECT_EQ(run.report.result("Figures.Rate", 0, "on")["status"], "warn");
  EXPECT_THAT(run.report.findings(),
              ElementsAre("test-failed", "xnack-slowdown@" + run.report.pci_of(0)));

  const Scratch elsewhere;
  std::filesystem::copy(run.folder / "events.jsonl", elsewhere.path());
  const Outcome refused = gpuqual({"repro", "--from", elsewhere.path()});
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.output, HasSubstr("is a copy"));
}

TEST(OwnTests, AHangStillFailsARunThatIsInterruptedWhileItsStacksAreRead) {
  const Scratch folder;
  folder.write("eu-stack", "#!/bin/sh\nkill -TERM $PPID\nexec sleep 100\n");
  std::filesystem::permissions(folder / "eu-stack", std::filesystem::perms::owner_all);
  const Environment path = {{"PATH", folder.path().string() + ":" + std::getenv("PATH")}};
  const FinishedRun own({"--virtual", "mi210", "--xnack", "off", "--filter", "Command", "--timeout",
                         "4s", "--", "sleep", "100"},
                        path);
  EXPECT_EQ(own.outcome.code, 1) << own.outcome.output;
  const FinishedRun check({"--virtual", "mi210", "--inject", "kernel-hang:after=0", "--xnack",
                           "off", "--filter", "Runtime.Answers", "--timeout", "2s"},
                          path);
  EXPECT_EQ(check.outcome.code, 1) << check.outcome.output;
}

TEST(OwnTests, RunUnderEachConditionInEachRound) {
  const FinishedRun run({"--virtual", "mi210", "--xnack", "on", "--idle", "0,0.1s", "--switch",
                         "cap", "--allow-power-control", "--repeat", "2", "--", "true"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  std::vector<std::string> conditions;
  for (const Json& result : run.report.results_with("pass")) {
    if (result["check"] != "Command") continue;
    conditions.push_back(label_of(result["condition"].get<Condition>()));
    EXPECT_TRUE(result["condition"]["switched"].is_null() ||
                result["notes"]["power changes"] != "0");
  }
  EXPECT_THAT(conditions,
              ElementsAre("", "idle-0_1s", "switch-cap", "", "idle-0_1s", "switch-cap"));
  EXPECT_THAT(run.folder.read("junit.xml"), HasSubstr("gpu0-xnack-on-idle-0_1s"));
  EXPECT_THAT(run.folder.read("gpuqual.prom"), HasSubstr("condition=\"switch-cap\""));
}

TEST(OwnTests, OneThatFailsOnOneGpuAloneNamesIt) {
  const Scratch folder;
  const std::string script =
      "cd \"$0\"; test -f first || echo $ROCR_VISIBLE_DEVICES >first; grep -q "
      "$ROCR_VISIBLE_DEVICES first";
  const FinishedRun run({"--virtual", "2xmi210", "--xnack", "off", "--gpus", "0,1", "--repeat", "5",
                         "--", "sh", "-c", script, folder.path()});
  EXPECT_THAT(run.report.findings(),
              ElementsAre("test-failed", "test-fails-on-one-gpu@" + run.report.pci_of(1)));
}

TEST(OwnTests, OneThatIsFlakyBlamesNoGpu) {
  const Scratch folder;
  const FinishedRun run({"--virtual", "2xmi210", "--xnack", "off", "--gpus", "0,1", "--filter",
                         "Command", "--", "mkdir", folder / "once"});
  EXPECT_THAT(run.report.findings(), ElementsAre("test-failed"));
  EXPECT_THAT(run.outcome.output, HasSubstr("every failure was on GPU"));
}

TEST(OwnTests, AResumeCleansUpAndSetsUpTheFixturesThatAreStillNeeded) {
  const Scratch build;
  build.write("CTestTestfile.cmake", R"cmake(
add_test(other sh -c "echo other >>done")
set_tests_properties(other PROPERTIES FIXTURES_SETUP unused)
add_test(up sh -c "mkdir db && touch server && echo up >>done")
set_tests_properties(up PROPERTIES FIXTURES_SETUP db)
add_test(use sh -c "if mkdir once; then rm server; kill -INT $PPID; sleep 100; fi; test -f server")
set_tests_properties(use PROPERTIES FIXTURES_REQUIRED db)
add_test(down sh -c "rmdir db && echo down >>done && rm server")
set_tests_properties(down PROPERTIES FIXTURES_CLEANUP db)
)cmake");
  const Outcome stopped = gpuqual({"run", "--virtual", "mi210", "--xnack", "off", "--ctest",
                                   build.path(), "--filter", "other,use", "--out", build / "run"});
  ASSERT_EQ(stopped.code, 3) << stopped.output;
  const Outcome resumed = gpuqual({"run", "--virtual", "mi210", "--resume", build / "run"});
  EXPECT_EQ(resumed.code, 0) << resumed.output;
  EXPECT_THAT(split(build.read("done"), "\n"), ElementsAre("other", "up", "down", "up", "down"));
}

TEST(OwnTests, ASkuWithoutXnackLeavesThatModeOut) {
  const FinishedRun run({"--virtual", "mi25", "--", "true"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.outcome.output, HasSubstr("XNACK on is left out"));
  EXPECT_EQ(run.report.result("Command", 0, "off")["status"], "pass");
  EXPECT_ANY_THROW(run.report.result("Command", 0, "on"));
}

TEST(OwnTests, NoPassWithoutATestOrWithoutTheFigureOfALimit) {
  const Words common = {"run", "--virtual", "mi210", "--xnack", "off", "--suite", SAMPLE_SUITE};
  const Scratch folder;
  const auto run_with = [&](Words words) {
    words.insert(words.begin(), common.begin(), common.end());
    return gpuqual(words, {{"TMPDIR", folder.path().string()}});
  };
  EXPECT_EQ(run_with({"--filter", "Ends.Skips,Node"}).code, 3);
  folder.write("site.toml",
               "[[limit]]\ncheck = 'Figures.*'\nmeasurement = 'bandwith'\nfloor = 1\n");
  const Outcome misspelt = run_with({"--filter", "Figures", "--config", folder / "site.toml"});
  EXPECT_EQ(misspelt.code, 3);
  EXPECT_THAT(misspelt.output, HasSubstr("no test gave a figure for 'bandwith'"));
}

TEST(OwnTests, AProgramOfChecksRunsLikeOurs) {
  const FinishedRun run({"--virtual", "mi210", "--xnack", "on", "--idle", "0,0.1s", "--suite",
                         built("gpuqual-suites"), "--filter", "Runtime.Answers"});
  EXPECT_EQ(run.report.results_with("pass").size(), 2U) << run.outcome.output;
  EXPECT_THAT(run.outcome.output, HasSubstr("after 0.1 s idle"));
}

TEST(OwnTests, AreListedWithoutBeingRun) {
  const Outcome listed = gpuqual({"list", "--suite", SAMPLE_SUITE, "--filter", "Ends", "--json"});
  EXPECT_EQ(Json::parse(listed.output)["checks"].size(), 6U);
}

TEST(OwnTests, BadInputNamesItsCause) {
  const Scratch empty;
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"run", "--ctest", empty.path()}, "has no CTestTestfile.cmake"},
      {{"run", "--suite", "true"}, "lists no test"},
      {{"run", "--suite", empty / "gone"}, "No such file"},
      {{"run", "--", "no-such-program"}, "there is no program"},
      {{"run", "--"}, "no command"},
      {{"run", "--suite", SAMPLE_SUITE, "--filter", "Ends.Pases"}, "did you mean 'Ends.Passes'"},
      {{"run", "--switch", "cap", "--", "true"}, "needs --allow-power-control"},
      {{"run", "--switch", "cap"}, "is for your own tests"},
      {{"run", "--repeat", "0"}, "from 1 to"}};
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = gpuqual(words);
    EXPECT_EQ(outcome.code, 2) << join(words, " ");
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(OwnTests, ATestDiesWithAKilledRun) {
  const Scratch folder;
  Child run({built("gpuqual"), "run", "--virtual", "mi210", "--xnack", "off", "--filter", "Command",
             "--out", folder / "run", "--", "sh", "-c",
             "echo $$ $PPID >\"$0.new\"; mv \"$0.new\" \"$0\"; exec sleep 100", folder / "pids"});
  await("the test", [&] { return !folder.read("pids").empty(); });
  const Words pids = split(folder.read("pids"), " \n");
  kill(std::stoi(pids.at(1)), SIGKILL);
  await("its death", [&] {
    return read_text("/proc/" + pids.at(0) + "/stat").value_or(") Z").find(") Z") !=
           std::string::npos;
  });
  finish(run);
  EXPECT_THAT(gpuqual({"report", folder / "run"}).output, HasSubstr("Command was running"));
}

}  // namespace
}  // namespace gpuqual::test
