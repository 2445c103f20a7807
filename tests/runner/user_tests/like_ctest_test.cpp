// Under `run --ctest`, each test ends as it does under ctest itself, which is run to say how.
#include <gmock/gmock.h>

#include <regex>

#include "core/base/text.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

constexpr const char* kCtestFile = R"cmake(
function(sh name script)
  add_test("${name}" sh -c "${script}")
  if(ARGN)
    set_tests_properties("${name}" PROPERTIES ${ARGN})
  endif()
endfunction()
sh(passes "true")
sh(fails "exit 3")
sh(crashes "kill -SEGV $$")
sh(will-fail "false" WILL_FAIL ON)
sh(will-fail-but-passes "true" WILL_FAIL ON)
sh(will-fail-but-crashes "kill -ABRT $$" WILL_FAIL ON)
sh(will-fail-by-pattern "echo bad" WILL_FAIL ON FAIL_REGULAR_EXPRESSION bad)
sh(skip-code "exit 77" SKIP_RETURN_CODE 77)
sh(skip-pattern "echo SKIP ME; exit 1" SKIP_REGULAR_EXPRESSION "SKIP")
sh(skip-pattern-but-crashes "echo SKIP; kill -SEGV $$" SKIP_REGULAR_EXPRESSION "SKIP")
sh(pass-pattern-beats-status "echo good; exit 1" PASS_REGULAR_EXPRESSION "go+d")
sh(pass-pattern-missing "echo bad" PASS_REGULAR_EXPRESSION "good")
sh(fail-pattern "echo good but ERROR >&2" PASS_REGULAR_EXPRESSION good FAIL_REGULAR_EXPRESSION ERROR)
sh(dot-spans-lines "echo a; echo b" PASS_REGULAR_EXPRESSION "a.b")
sh(caret-is-the-start "echo a; echo b" PASS_REGULAR_EXPRESSION "^b")
sh(braces-are-text "echo 'x{2} ]'" PASS_REGULAR_EXPRESSION "x{2} []a-c]")
sh(no-digit-class "echo 5" PASS_REGULAR_EXPRESSION [=[\d]=])
sh(unfinished-line "printf done" PASS_REGULAR_EXPRESSION "done")
sh(disabled "false" DISABLED ON)
sh(too-slow "while echo; do sleep 0.1; done" TIMEOUT 0.5)
sh(slow-after-match "echo go; sleep 100")
set_tests_properties(slow-after-match PROPERTIES TIMEOUT_AFTER_MATCH "0.5;go")
sh(folder "test -f here" WORKING_DIRECTORY "@ROOT@/sub")
sh(no-folder "true" WORKING_DIRECTORY "@ROOT@/gone")
sh(no-file "true" REQUIRED_FILES "@ROOT@/gone")
add_test(no-program "@ROOT@/gone")
sh(environment [=[test "$A|$B|${C-unset}|$D" = "0:1:2|x=y z|unset|d"]=])
set_tests_properties(environment PROPERTIES ENVIRONMENT "A=1;B=x=y z;C=c;D=d"
  ENVIRONMENT_MODIFICATION
  "A=path_list_append:2;A=path_list_prepend:0;C=unset:;D=set:e;D=reset:")
sh(second "rm token" DEPENDS first)
sh(first "touch token")
sh(tear-down [=[kill $(cat server) && rmdir db]=] FIXTURES_CLEANUP db)
sh(uses-db [=[test -d db && grep -q 'State:.[SR]' /proc/$(cat server)/status]=] FIXTURES_REQUIRED db)
sh(set-up [=[mkdir db && { sleep 100 >/dev/null 2>&1 & echo $! >server; }]=] FIXTURES_SETUP db)
sh(bad-set-up "false" FIXTURES_SETUP bad)
sh(uses-bad "true" FIXTURES_REQUIRED bad)
sh(cleans-bad "true" FIXTURES_CLEANUP bad)
sh(lock-1 "mkdir lock && sleep 0.2 && rmdir lock" RESOURCE_LOCK port)
sh(lock-2 "mkdir lock && sleep 0.2 && rmdir lock" RESOURCE_LOCK port)
sh(serial "mkdir lock && rmdir lock" RUN_SERIAL ON)
sh([=[odd <&"'> $(name), *]=] "true")
)cmake";

struct CtestBuild {
  explicit CtestBuild(const std::string& text) {
    folder.write("CTestTestfile.cmake",
                 std::regex_replace(text, std::regex("@ROOT@"), folder.path().string()));
    folder.write("sub/here", "");
  }

  Scratch folder;
};

// By name, in gpuqual's words.
TextMap outcomes_under_ctest(const Scratch& folder) {
  const TextMap words = {{"Passed", "pass"},    {"Failed", "fail"},
                         {"Skipped", "skip"},   {"Not Run (Disabled)", "skip"},
                         {"Timeout", "hang"},   {"Exception", "crash"},
                         {"Not Run", "blocked"}};
  const std::regex line(R"(Test +#\d+: (.*?) \.\.\.+(?:[A-Za-z ]*\*\*\*| +)()"
                        R"(Passed|Failed|Skipped|Timeout|Exception|Not Run(?: \(Disabled\))?))");
  const std::string output = execute({"ctest", "--test-dir", folder.path()}).output;
  TextMap outcomes;
  for (std::sregex_iterator each(output.begin(), output.end(), line), end; each != end; ++each)
    outcomes[each->str(1)] = words.at(each->str(2));
  return outcomes;
}

TEST(LikeCtest, EveryPropertyGivesTheSameOutcome) {
  const CtestBuild build(kCtestFile);
  const TextMap expected = outcomes_under_ctest(build.folder);
  ASSERT_EQ(expected.size(), 38U);
  const FinishedRun run({"--virtual", "2xmi210", "--xnack", "off", "--ctest", build.folder.path()});
  TextMap outcomes;
  std::set<int> gpus;
  for (const Json& result : run.report.json["results"]) {
    if (result["condition"].is_null()) continue;
    EXPECT_TRUE(outcomes.emplace(result["check"], result["status"]).second) << result["check"];
    gpus.insert(result["gpu"].get<int>());
  }
  EXPECT_EQ(outcomes, expected);
  EXPECT_THAT(gpus, testing::ElementsAre(0, 1));
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("test-failed"));
  EXPECT_THAT(run.folder.read("junit.xml"), testing::HasSubstr("name=\"odd &#60;&#38;&#34;"));
}

TEST(LikeCtest, TheBuildsOwnTimeLimitEndsATestThatKeepsPrinting) {
  const CtestBuild build("add_test(chatty sh -c \"while echo; do sleep 0.1; done\")\n");
  build.folder.write("DartConfiguration.tcl", "TimeOut: 1\n");
  EXPECT_EQ(outcomes_under_ctest(build.folder).at("chatty"), "hang");
  const FinishedRun run({"--virtual", "mi210", "--xnack", "off", "--ctest", build.folder.path(),
                         "--filter", "chatty"});
  EXPECT_EQ(run.report.result("chatty", 0, "off")["status"], "hang");
}

TEST(LikeCtest, WhatDidNotRunIsNoPassThoughCtestSaysSo) {
  const CtestBuild build("set(program [=[" SAMPLE_SUITE R"cmake(]=])
add_test(nothing "${program}" --gtest_filter=Gone.*)
add_test(early "${program}" --gtest_filter=Ends.ExitsEarly)
add_test(skips "${program}" --gtest_filter=Ends.Skips)
add_test(off "${program}" --gtest_filter=Ends.DISABLED_Never)
)cmake");
  const FinishedRun run({"--virtual", "mi210", "--xnack", "off", "--ctest", build.folder.path()});
  for (const auto& [name, status] :
       TextMap{{"nothing", "blocked"}, {"early", "fail"}, {"skips", "skip"}, {"off", "skip"}}) {
    EXPECT_EQ(run.report.result(name, 0, "off")["status"], status) << name;
  }
}

TEST(LikeCtest, AFixtureComesWithItsTestButCannotStandInForIt) {
  const CtestBuild build(R"cmake(
add_test(set-up true)
set_tests_properties(set-up PROPERTIES FIXTURES_SETUP db)
add_test(skips false)
set_tests_properties(skips PROPERTIES FIXTURES_REQUIRED db SKIP_RETURN_CODE 1)
)cmake");
  const FinishedRun run({"--virtual", "mi210", "--xnack", "off", "--ctest", build.folder.path(),
                         "--filter", "skips"});
  EXPECT_EQ(run.report.result("set-up", 0, "off")["status"], "pass");
  EXPECT_EQ(run.outcome.code, 3);
}

TEST(LikeCtest, ATestsOwnVariablesDefeatNoCondition) {
  const CtestBuild build(R"cmake(
add_test(pinned sh -c "test $HSA_XNACK = 1")
set_tests_properties(pinned PROPERTIES ENVIRONMENT HSA_XNACK=1)
add_test(masked sh -c "test $HIP_VISIBLE_DEVICES$ROCR_VISIBLE_DEVICES = 1")
set_tests_properties(masked PROPERTIES ENVIRONMENT HIP_VISIBLE_DEVICES=1)
add_test(ring sh -c "test -z $ROCR_VISIBLE_DEVICES")
set_tests_properties(ring PROPERTIES LABELS all-gpus)
add_test(one sh -c "echo $ROCR_VISIBLE_DEVICES; test $ROCR_VISIBLE_DEVICES")
)cmake");
  const FinishedRun run({"--virtual", "2xmi210", "--gpus", "0,1", "--ctest", build.folder.path()});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_EQ(run.report.result("pinned", 1, "off")["status"], "skip");
  EXPECT_EQ(run.report.result("pinned", 1, "on")["status"], "pass");
  EXPECT_EQ(run.report.result("masked", nullptr, "on")["status"], "pass");
  EXPECT_EQ(run.report.result("ring", nullptr, "on")["status"], "pass");
  EXPECT_NE(run.report.result("one", 0, "on")["notes"]["output"],
            run.report.result("one", 1, "on")["notes"]["output"]);
}

}  // namespace
}  // namespace gpuqual::test
