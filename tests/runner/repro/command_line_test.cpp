// `gpuqual repro` as a user runs it, on virtual nodes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <csignal>
#include <memory>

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

// The start of a process must pass neither for idle time nor for a hang, so times follow from how
// long one takes on this machine now.
struct Pace {
  explicit Pace(double at_least) {
    const auto began = Clock::now();
    EXPECT_EQ(gpuqual({"virtual", "mi210", "--", kProgram}).code, 0);
    const double idle = std::ceil(std::max(at_least, 4 * since(began).count()));
    fault = fmt::format("copy-hang-after-idle:idle={}", idle);
    gap = fmt::format("{}.2", idle);
    timeout = fmt::format("{}s", idle + 1);
    slower = 2 * idle;
  }

  std::string fault;
  std::string gap;
  std::string timeout;
  double slower = 0;
};

// Whether the machine became so busy that a trial hung without the conditions of the fault.
bool was_disturbed(const FinishedHunt& hunt) {
  return std::ranges::any_of(hunt.record["trials"], [](const Json& trial) {
    const Json& conditions = trial["conditions"];
    return trial["status"] == "hang" &&
           (conditions["xnack"] == "off" || conditions["idle_seconds"] == 0);
  });
}

// A disturbed hunt is made again at a slower pace. The last one is judged, whatever came of it.
void expect_xnack_after_idle(const std::function<std::unique_ptr<FinishedHunt>(const Pace&)>& run,
                             const std::function<std::string(const Pace&)>& command) {
  Pace pace(1);
  std::unique_ptr<FinishedHunt> hunt = run(pace);
  for (int again = 0; again < 2 && was_disturbed(*hunt); ++again) {
    pace = Pace(pace.slower);
    hunt = run(pace);
  }
  SCOPED_TRACE(hunt->outcome.output);
  ASSERT_EQ(hunt->outcome.code, 1);
  EXPECT_THAT(
      hunt->outcome.output,
      AllOf(HasSubstr("with XNACK on after " + pace.gap + " s idle; "), HasSubstr("REHEARSAL")));
  EXPECT_EQ(hunt->record["failure"]["needs"], Json({"XNACK on", "after idle"}));
  EXPECT_THAT(hunt->record["failure"]["command"], HasSubstr(command(pace)));
  for (const Json& trial : hunt->record["trials"]) {
    ASSERT_EQ(trial["folder"].is_string(), trial["status"] == "hang");
    if (trial["folder"].is_null()) continue;
    const Report kept(hunt->folder.read(trial["folder"].get<std::string>() + "/report.json"));
    EXPECT_THAT(kept.results_with("hang").at(0)["evidence"]["threads"], Not(IsEmpty()));
  }
}

TEST(Repro, IsolatesXnackAfterIdleFromAFailedRun) {
  expect_xnack_after_idle(
      [](const Pace& pace) {
        const FinishedRun run({"--virtual", "mi210", "--inject", pace.fault, "--filter",
                               "Wake.FirstCopy", "--xnack", "on", "--idle", pace.gap, "--timeout",
                               pace.timeout, "--seed", "5"});
        return std::make_unique<FinishedHunt>(
            Words{"--from", run.folder.path(), "--timeout", pace.timeout});
      },
      [](const Pace& pace) {
        return fmt::format(
            "gpuqual run --filter Wake.FirstCopy --gpus 0 --xnack on --seed 5 --timeout {} "
            "--idle {}s --virtual 1xmi210 --inject {}",
            pace.timeout, pace.gap, pace.fault);
      });
}

TEST(Repro, IsolatesXnackAfterIdleInAProgram) {
  expect_xnack_after_idle(
      [](const Pace& pace) {
        return std::make_unique<FinishedHunt>(Words{"--virtual", "mi210", "--inject", pace.fault,
                                                    "--idle", pace.gap, "--timeout", pace.timeout,
                                                    "--", kProgram});
      },
      [](const Pace& pace) { return "sleep " + pace.gap + " && env HSA_XNACK=1 "; });
}

TEST(Repro, RepeatsAFailureAgainstSiblingsWithThem) {
  const FinishedRun run({"--virtual", "3xmi210", "--filter", "Compute.FmaFp32", "--xnack", "off",
                         "--inject", "slow-compute:gpu=1,factor=0.85"});
  ASSERT_EQ(run.outcome.code, 1) << run.outcome.output;
  const Scratch folder;
  Child repro({built("gpuqual"), "repro", "--from", run.folder.path(), "--out", folder.path()});
  EXPECT_THAT(read_until(repro, "   1  "),
              AllOf(HasSubstr("fail"), HasSubstr("GPU 1 beside its siblings")));
  kill(repro.pid(), SIGINT);
  const Outcome outcome = finish(repro);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("gpuqual run --filter Compute.FmaFp32 --xnack off"));
  EXPECT_THAT(gpuqual({"repro", "--from", run.folder.path(), "--gpus", "1"}).output,
              HasSubstr("cannot be repeated on one GPU"));
}

TEST(Repro, HeedsAPrintedFaultWhateverTheExitStatus) {
  const FinishedHunt hunt(script_alone("echo Memory access fault by GPU node-2 >&2; seq 99"));
  ASSERT_EQ(hunt.outcome.code, 1) << hunt.outcome.output;
  const Report kept(hunt.folder.read("trial-001/report.json"));
  EXPECT_THAT(kept.findings(), testing::ElementsAre("page-fault@" + kept.pci_of(0)));
}

TEST(Repro, ATrialOfACommandHasAWholeReportAndIsRepeatedUnlessItIsACopy) {
  const FinishedHunt hunt(
      script_alone("echo '[ RUN      ] Sum.Large'; exit 1", {"--duration", "1h"}));
  const Report kept(hunt.folder.read("trial-001/report.json"));
  EXPECT_EQ(kept.json["level"], "health");
  EXPECT_THAT(kept.findings(), testing::ElementsAre("test-failed"));
  EXPECT_THAT(hunt.folder.read("trial-001/summary.txt"),
              AllOf(HasSubstr("status 1, in test Sum.Large"), HasSubstr("Next: Read its output"),
                    HasSubstr("Repeat: gpuqual virtual 1xmi210 -- sh -c")));
  EXPECT_THAT(hunt.folder.read("trial-001/telemetry.csv"),
              AllOf(HasSubstr("sclk_mhz"), HasSubstr(",Command,")));

  const FinishedHunt again({"--from", hunt.folder / "trial-001", "--xnack", "off", "--idle", "0"});
  EXPECT_EQ(again.record["failure"]["command"], hunt.record["failure"]["command"])
      << again.outcome.output;
  std::filesystem::copy(hunt.folder / "trial-001", hunt.folder / "copy");
  const Outcome refused = gpuqual({"repro", "--from", hunt.folder / "copy"});
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.output, HasSubstr("its command is not run unasked"));
}

TEST(Repro, ACommandThatHangsWhileItPrintsIsNoPass) {
  const Scratch files;
  Words arguments = script_alone(
      "mkdir \"$0/once\" && exit; touch \"$0/stuck\"; while sleep 0.2; do echo Start 5: Copy; "
      "done");
  arguments.insert(arguments.begin(), {built("gpuqual"), "repro", "--out", files / "hunt"});
  arguments.push_back(files.path());
  const auto began = Clock::now();
  Child repro(arguments, kFewerFactors);
  read_until(repro, "1  pass");
  const Seconds first_trial = since(began);
  await("the second trial", [&] { return exists(files.path() / "stuck"); });
  EXPECT_FALSE(repro.wait(2 * first_trial + 2s));
  kill(repro.pid(), SIGINT);
  const Outcome outcome = finish(repro);
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.output, HasSubstr("Trial 2 (GPU 0, XNACK off, no added idle) never ended"));
  const Json stuck = Report(files.read("hunt/trial-002/report.json")).json["results"][0];
  EXPECT_EQ(stuck["step"], "Copy");
  EXPECT_GT(stuck["telemetry"]["samples"], 1);
  EXPECT_THAT(stuck["message"], HasSubstr("the GPU had been idle for"));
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
  for (const auto& [gap, code, answer] :
       {std::tuple{"0", 0, "Not reproduced: 0 of "}, {"1h", 3, "3600 s of idle was never tried"}}) {
    Child repro({built("gpuqual"), "repro", "--virtual", "mi210", "--filter", "Runtime.Answers",
                 "--xnack", "off", "--idle", gap},
                kFewerFactors);
    read_until(repro, "1  pass");
    kill(repro.pid(), SIGINT);
    const Outcome outcome = finish(repro);
    EXPECT_EQ(outcome.code, code);
    EXPECT_THAT(outcome.output, AllOf(HasSubstr(answer), HasSubstr("interrupted by SIGINT")));
  }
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
      {{"--filter", "Nothing"}, "unknown check 'Nothing'"},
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
