// `gpuqual repro` as a user runs it, on virtual nodes.
#include <gmock/gmock.h>

#include <csignal>

#include "runner/supervisor/threads.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// What the environment sets is not varied, which saves trials.
const Environment kFewerFactors = {{"HSA_ENABLE_SDMA", "1"}, {"AMD_SERIALIZE_KERNEL", "0"}};
// On a busy machine, the start of a process must not amount to this much idle time.
const char* const kIdleFault = "copy-hang-after-idle:idle=3";
const char* const kProgram = GPUQUAL_BINARY_DIR "/tests/bin/copy-and-add";

struct FinishedHunt {
  explicit FinishedHunt(Words arguments) {
    arguments.insert(arguments.begin(), {"repro", "--out", folder.path()});
    outcome = gpuqual(arguments, kFewerFactors);
    record = Json::parse(folder.read("repro.json"), nullptr, /*allow_exceptions=*/false);
  }

  Scratch folder;
  Outcome outcome;
  Json record;
};

// The arguments for a shell script under one set of conditions.
Words script_alone(const std::string& script, Words options = {}) {
  options.insert(options.end(),
                 {"--virtual", "mi210", "--xnack", "off", "--idle", "0", "--", "sh", "-c", script});
  return options;
}

std::string read_until(Child& child, const std::string& text) {
  while (const auto line = child.output().read_line(2min)) {
    if (line->find(text) != std::string::npos) return *line;
  }
  throw std::runtime_error("it never said " + text);
}

bool is_alive(pid_t pid) {
  const std::vector<ThreadState> threads = read_threads(pid);
  return !threads.empty() && threads.front().state != "Z";
}

void expect_xnack_after_idle(const FinishedHunt& hunt) {
  SCOPED_TRACE(hunt.outcome.output);
  ASSERT_EQ(hunt.outcome.code, 1);
  EXPECT_THAT(hunt.outcome.output,
              AllOf(HasSubstr("with XNACK on after 3.2 s idle; "), HasSubstr("REHEARSAL")));
  EXPECT_EQ(hunt.record["failure"]["needs"], Json({"XNACK on", "after idle"}));
  for (const Json& trial : hunt.record["trials"]) {
    ASSERT_EQ(trial["folder"].is_string(), trial["status"] == "hang");
    if (trial["folder"].is_null()) continue;
    const Report kept(hunt.folder.read(trial["folder"].get<std::string>() + "/report.json"));
    EXPECT_THAT(kept.results_with("hang").at(0)["evidence"]["threads"], Not(IsEmpty()));
  }
}

TEST(Repro, IsolatesXnackAfterIdleFromAFailedRun) {
  const FinishedRun run({"--virtual", "mi210", "--inject", kIdleFault, "--filter", "Wake.FirstCopy",
                         "--xnack", "on", "--idle", "3.2s", "--timeout", "4s", "--seed", "5"});
  const FinishedHunt hunt({"--from", run.folder.path(), "--timeout", "4s"});
  expect_xnack_after_idle(hunt);
  EXPECT_EQ(hunt.record["failure"]["command"],
            "gpuqual run --filter Wake.FirstCopy --gpus 0 --xnack on --seed 5 --timeout 4s "
            "--idle 3.2s --virtual 1xmi210 --inject copy-hang-after-idle:idle=3");
}

TEST(Repro, IsolatesXnackAfterIdleInAProgram) {
  expect_xnack_after_idle(FinishedHunt({"--virtual", "mi210", "--inject", kIdleFault, "--idle",
                                        "3.2s", "--timeout", "4s", "--", kProgram}));
}

TEST(Repro, ThePrintedCommandFailsInTheSameWay) {
  const FinishedHunt hunt({"--virtual", "mi210", "--xnack", "off", "--idle", "0", "--", "sh", "-c",
                           R"(test "$1" = "[it's,\$HOME]" && exit $((7 + HSA_XNACK)))", "sh",
                           "[it's,$HOME]"});
  ASSERT_EQ(hunt.outcome.code, 1) << hunt.outcome.output;
  EXPECT_THAT(hunt.outcome.output,
              HasSubstr("fail in the command: the command exited with status 7"));
  const Environment path = {{"PATH", built("") + ":" + getenv("PATH")}, {"HSA_XNACK", "1"}};
  EXPECT_EQ(execute({"sh", "-c", hunt.record["failure"]["command"]}, path).code, 7);
}

TEST(Repro, OutputWithoutALineEndIsASignOfLife) {
  const FinishedHunt hunt(script_alone(
      "for i in $(seq 15); do printf .; sleep 0.2; done; kill -ABRT $$", {"--timeout", "2s"}));
  EXPECT_EQ(hunt.record["failure"]["status"], "crash") << hunt.outcome.output;
}

TEST(Repro, ARefusedModeIsNotCounted) {
  const FinishedHunt hunt(
      {"--virtual", "mi210", "--inject", "xnack-refused", "--xnack", "on", "--", "true"});
  EXPECT_EQ(hunt.outcome.code, 3);
  EXPECT_THAT(hunt.outcome.output, HasSubstr("not counted; blocked: XNACK on was asked for"));
}

TEST(Repro, StopsWhenTheGpuDoesNotAnswer) {
  const FinishedHunt hunt(script_alone("true", {"--inject", "dropped-copy:every=1"}));
  EXPECT_EQ(hunt.outcome.code, 3);
  EXPECT_THAT(hunt.outcome.output, HasSubstr("GPU 0 does not answer"));
}

TEST(Repro, TheBudgetEndsACommandThatNeverDoes) {
  const FinishedHunt hunt(script_alone("while sleep 0.1; do echo; done", {"--duration", "3s"}));
  EXPECT_EQ(hunt.outcome.code, 3);
  EXPECT_THAT(hunt.outcome.output, HasSubstr("the budget of 3 s ran out"));
}

TEST(Repro, CtrlCPrintsWhatIsKnown) {
  Child repro({built("gpuqual"), "repro", "--virtual", "mi210", "--filter", "Runtime.Answers"});
  read_until(repro, "1  pass");
  kill(repro.pid(), SIGINT);
  const Outcome outcome = finish(repro);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("Not reproduced: 0 of "), HasSubstr("interrupted by SIGINT")));
}

void expect_held_until_ctrl_c(Words arguments, const std::string& process_name) {
  const Scratch folder;
  arguments.insert(arguments.begin(),
                   {built("gpuqual"), "repro", "--hold", "--out", folder.path()});
  Child repro(arguments);
  const std::string advice = read_until(repro, "# " + process_name);
  const pid_t held = std::stoi(advice.substr(advice.find("-p ") + 3));
  EXPECT_FALSE(repro.wait(500ms));
  EXPECT_TRUE(is_alive(held));
  kill(repro.pid(), SIGINT);
  const Outcome outcome = finish(repro);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("Reproduced: hang"));
  await("the end of the held process", [&] { return !is_alive(held); });
}

TEST(Repro, HoldsAHungCheck) {
  expect_held_until_ctrl_c({"--virtual", "mi210", "--inject", "copy-hang-after-idle:idle=0",
                            "--filter", "Wake.FirstCopy", "--idle", "0", "--timeout", "4s"},
                           "gpuqual-suites");
}

TEST(Repro, HoldsAndEndsWhatACommandStartedInAnotherSession) {
  expect_held_until_ctrl_c(script_alone("setsid sleep 300 & wait", {"--timeout", "2s"}), "sleep");
}

TEST(Repro, RefusesWhatItCannotDo) {
  const FinishedRun passed({"--virtual", "mi210", "--level", "health"});
  const std::vector<std::pair<Words, std::string>> refusals = {
      {{"--expect", "mi210"}, "--expect is for `gpuqual run`"},
      {{"--seed", "1", "--", "true"}, "--seed is about gpuqual's checks"},
      {{"--filter", "Copy", "--", "true"}, "cannot go with a command"},
      {{"--"}, "no command is given"},
      {{"--filter", "Nothing"}, "'Nothing' selects no check"},
      {{"--from", passed.folder.path()}, "holds no failed or unfinished check"},
      {{"--xnack", "on", "--", "env", "HSA_XNACK=0", "true"}, "--xnack cannot be applied"},
      {{"--", "/no/such/program"}, "cannot start /no/such/program"},
      {{"--", "sh", "-c", "/no/such/program"}, "cannot be started"}};
  for (auto [arguments, reason] : refusals) {
    arguments.insert(arguments.begin(), {"repro", "--virtual", "mi210"});
    const Outcome outcome = gpuqual(arguments);
    EXPECT_EQ(outcome.code, 2) << reason;
    EXPECT_THAT(outcome.output, HasSubstr(reason));
  }
}

TEST(Repro, RunsNothingThatARunRecords) {
  const Scratch folder;
  const Json start = {{"type", "run_started"},
                      {"schema", 1},
                      {"virtual_node", "mi210"},
                      {"virtual_arguments", {"--", "touch", folder / "ran"}}};
  folder.write("events.jsonl", dump(start) + '\n');
  EXPECT_THAT(gpuqual({"repro", "--from", folder.path()}).output,
              HasSubstr("which no virtual node takes"));
  EXPECT_FALSE(exists(folder.path() / "ran"));
}

}  // namespace
}  // namespace gpuqual::test
