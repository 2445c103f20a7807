// Whatever happens to its children or to itself, a run ends in a true report.
#include <gmock/gmock.h>
#include <sys/ptrace.h>

#include <csignal>

#include "core/base/text.hpp"
#include "core/node/sysfs.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

TEST(Supervisor, AQuickRunCoversBothModesOnBothGpusWhateverTheMasksSay) {
  const FinishedRun run({"--virtual", "2xmi210", "--seed", "7"}, {{"ROCR_VISIBLE_DEVICES", "1"},
                                                                  {"HIP_VISIBLE_DEVICES", "3"},
                                                                  {"HSA_XNACK", "1"},
                                                                  {"GTEST_REPEAT", "2"}});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  for (const Json& result : run.report.json["results"]) {
    EXPECT_TRUE(result["xnack"].is_null() || result["status"] == "pass") << result["check"];
  }
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("environment"));
  for (const int gpu : {0, 1}) {
    for (const auto& [mode, isa] : {std::pair{"off", "xnack-"}, {"on", "xnack+"}}) {
      EXPECT_THAT(run.report.result("Identity.RuntimesAgree", gpu, mode)["notes"]["isa"].dump(),
                  HasSubstr(isa));
      const Json& triad = run.report.result("Bandwidth.Triad", gpu, mode);
      EXPECT_GT(triad["measurements"][0]["value"], triad["measurements"][0]["floor"]);
      EXPECT_GT(triad["telemetry"]["sensors"]["power_w"]["max"], 0);
    }
  }
  EXPECT_EQ(gpuqual({"report", run.folder.path(), "--format", "json"}).output,
            run.folder.read("report.json"));
}

TEST(Supervisor, AHangCostsOneCheckAndKeepsItsEvidence) {
  const FinishedRun run({"--virtual", "2xmi210", "--inject", "kernel-hang:gpu=1", "--filter",
                         "Copy.*", "--xnack", "on", "--timeout", "12s", "--seed", "5"});
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("hang@" + run.report.pci_of(1)));
  const std::vector<Json> hangs = run.report.results_with("hang");
  ASSERT_THAT(hangs, SizeIs(1));
  EXPECT_EQ(run.report.results_with("pass").size() + 1, run.report.json["results"].size());

  const Json& hang = hangs[0];
  EXPECT_THAT(hang["step"].dump(), HasSubstr("copy"));
  EXPECT_THAT(hang["repeat"].dump(), HasSubstr("--gpus 1 --xnack on --seed 5 --timeout 12s "
                                               "--virtual 2xmi210 --inject kernel-hang:gpu=1"));
  EXPECT_GT(hang["evidence"]["threads"].size(), 1);
  const Json& samples = hang["evidence"]["telemetry"];
  EXPECT_EQ(samples.at(samples.size() / 2)["sensors"]["busy_percent"], 100);
  EXPECT_TRUE(hang["evidence"]["kernel_log"].is_array());
  EXPECT_TRUE(hang["evidence"]["ras_changes"].is_object());
  for (const char* part : {"amdgpu", "hip", "kernel", "sensors"})
    EXPECT_TRUE(run.report.json["versions"].contains(part));
  EXPECT_TRUE(run.report.json["amdgpu_parameters"].contains("ppfeaturemask"));
}

TEST(Supervisor, AGpuThatNoLongerAnswersIsLeftAlone) {
  const FinishedRun run({"--virtual", "mi210", "--inject", "kernel-hang:after=0,count=0",
                         "--filter", "Copy.*", "--timeout", "4s"});
  EXPECT_THAT(run.report.results_with("hang"), SizeIs(1));
  const std::vector<Json> blocked = run.report.results_with("blocked");
  ASSERT_EQ(blocked.size() + 1, run.report.json["results"].size());
  EXPECT_THAT(blocked.back()["message"].dump(),
              HasSubstr("GPU 0 has not answered since the hang in Copy."));
}

TEST(Supervisor, ASoakRepeatsWithFreshSeeds) {
  const FinishedRun run(
      {"--virtual", "mi210", "--filter", "Node.GpusPresent", "--duration", "5s", "--seed", "1"});
  EXPECT_EQ(run.outcome.code, 0);
  EXPECT_EQ(run.report.json["results"].at(1)["seed"], 2);
}

// A run whose first kernel hangs, and so stays in Copy.Pageable until the test acts.
class StuckRun : public testing::Test {
 protected:
  explicit StuckRun(std::string timeout = "5m") : timeout_(std::move(timeout)) {
    await("the kernel to hang", [&] {
      return folder_.read("events.jsonl").find(R"("busy_percent":100)") != std::string::npos;
    });
  }

  static pid_t descendant(pid_t parent, const std::string& name) {
    const std::string process = "/proc/" + std::to_string(parent);
    if (read_text(process + "/comm") == name) return parent;
    for (const sysfs::Path& entry : list_folder("/proc")) {
      const std::vector<std::string> stat = split(read_text(entry / "stat").value_or(""), " ");
      if (stat.size() < 4 || stat[3] != std::to_string(parent)) continue;
      if (const pid_t found = descendant(std::stoi(stat[0]), name)) return found;
    }
    return 0;
  }

  pid_t signal(const std::string& name, int number) {
    const pid_t pid = descendant(run_.pid(), name);
    if (pid == 0) throw std::runtime_error("the run has no " + name);
    kill(pid, number);
    return pid;
  }

  Report report() const { return Report(folder_.read("report.json")); }

  std::string timeout_;
  Scratch folder_;
  Child run_{{built("gpuqual"), "run", "--virtual", "mi210", "--inject", "kernel-hang:after=0",
              "--xnack", "off", "--filter", "Node.*,Copy.Pageable,Runtime.*", "--timeout", timeout_,
              "--out", folder_.path()}};
};

TEST_F(StuckRun, CtrlCGivesAReportOfWhatRan) {
  kill(-run_.pid(), SIGINT);
  EXPECT_EQ(finish(run_).code, 3);
  EXPECT_EQ(report().json["cut_short"], "interrupted by SIGINT");
  EXPECT_EQ(report().result("Node.GpusPresent", nullptr, nullptr)["status"], "pass");
  EXPECT_EQ(report().result("Copy.Pageable", 0, "off")["status"], "blocked");
}

TEST_F(StuckRun, AKillIsTheHostsDoingAndNoCrash) {
  signal("gpuqual-suites", SIGKILL);
  EXPECT_EQ(finish(run_).code, 3);
  EXPECT_EQ(report().result("Copy.Pageable", 0, "off")["status"], "blocked");
  EXPECT_THAT(report().findings(), testing::ElementsAre("host-trouble"));
}

TEST_F(StuckRun, ACrashIsRecordedWithItsStep) {
  signal("gpuqual-suites", SIGABRT);
  EXPECT_EQ(finish(run_).code, 1);
  const Json crash = report().result("Copy.Pageable", 0, "off");
  EXPECT_EQ(crash["status"], "crash");
  EXPECT_THAT(crash["message"].dump(), HasSubstr("SIGABRT, in step 'copy"));
}

TEST_F(StuckRun, AKilledRunLeavesNoWorkerAndNamesTheCheckThatWasRunning) {
  const std::string worker = "/proc/" + std::to_string(signal("gpuqual-suites", 0)) + "/exe";
  signal("gpuqual", SIGKILL);
  finish(run_);
  await("the worker to end", [&] { return !std::filesystem::exists(worker); });
  const Outcome outcome = gpuqual({"report", folder_.path()});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.output, HasSubstr("Copy.Pageable was running on GPU 0, XNACK off"));
  EXPECT_EQ(report().json["verdict"], "inconclusive");
}

class HangingRun : public StuckRun {
 protected:
  HangingRun() : StuckRun("10s") {}
};

TEST_F(HangingRun, AChildThatCannotBeKilledDoesNotHoldUpTheReport) {
  // Its parent never learns that a traced process has ended while the tracer does not wait for it.
  if (ptrace(PTRACE_SEIZE, signal("gpuqual-suites", 0), nullptr, nullptr) != 0) {
    GTEST_SKIP() << "this system does not allow ptrace";
  }
  EXPECT_EQ(finish(run_).code, 1);
  EXPECT_THAT(report().result("Copy.Pageable", 0, "off")["message"].dump(),
              HasSubstr("cannot be killed"));
  EXPECT_EQ(report().result("Runtime.Answers", 0, "off")["status"], "blocked");
}

}  // namespace
}  // namespace gpuqual::test
