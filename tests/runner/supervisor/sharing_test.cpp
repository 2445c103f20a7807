// A run beside other jobs, and one that loses its monitor.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kSecondBus = "23";

constexpr const char* kGpuHolder = GPUQUAL_BINARY_DIR "/tests/bin/gpu-holder";

std::unique_ptr<Child> start_other_job(const LiveNode& node, Words buses,
                                       const std::string& program = kGpuHolder) {
  buses.insert(buses.begin(), program);
  auto job = std::make_unique<Child>(buses, node.environment());
  while (job->output().read_line(1min).value() != "holding") {
  }
  return job;
}

std::unique_ptr<Child> start_as_rdcd(const LiveNode& node) {
  const Scratch folder;
  std::filesystem::create_symlink(kGpuHolder, folder / "rdcd");
  return start_other_job(node, {"03"}, folder / "rdcd");
}

void await_event(const BackgroundRun& run, const std::string& text) {
  await(text, [&] { return run.folder().read("events.jsonl").find(text) != std::string::npos; });
}

TEST(BusyGpu, IsLeftAloneWhileTheOthersAreTested) {
  const LiveNode node({"2xmi210"});
  const auto job = start_other_job(node, {kSecondBus});
  const FinishedRun health({"--level", "health"}, node.environment());
  EXPECT_EQ(health.outcome.code, 0) << health.outcome.output;
  EXPECT_THAT(health.report.findings(), IsEmpty());

  const FinishedRun run({"--filter", "Runtime.Answers,Peer.Kernel", "--xnack", "off"},
                        node.environment());
  EXPECT_EQ(run.outcome.code, 3) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), ElementsAre("gpu-busy@" + run.report.pci_of(1)));
  EXPECT_EQ(run.report.result("Runtime.Answers", 0, "off")["status"], "pass");
  EXPECT_THAT(run.report.result("Runtime.Answers", 1, "off")["message"].dump(),
              HasSubstr("GPU 1 is in use by process " + std::to_string(job->pid())));
  EXPECT_EQ(run.report.result("Peer.Kernel", 1, "off")["status"], "blocked");
  EXPECT_EQ(run.report.result("Peer.Kernel", nullptr, "off")["status"], "skip");
  EXPECT_FALSE(std::filesystem::exists(run.folder / "logs/gpu1-xnack-off.log"));
}

TEST(BusyGpu, IsNotOneWithAMonitoringAgentsIdleQueue) {
  const LiveNode node({"2xmi210"});
  const auto agent = start_other_job(node, {"03", kSecondBus});
  const FinishedRun run({"--filter", "Runtime.Answers,Peer.Kernel", "--xnack", "off", "--strict"},
                        node.environment());
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.outcome.output, HasSubstr("process " + std::to_string(agent->pid())));
}

TEST(BusyGpu, IsAHostsOnlyGpuWithAnIdleJobButNotWithAKnownAgent) {
  const LiveNode node({"mi210"});
  const Words options = {"--filter", "Runtime.Answers", "--xnack", "off"};
  const auto agent = start_as_rdcd(node);
  EXPECT_EQ(FinishedRun(options, node.environment()).outcome.code, 0);
  const auto job = start_other_job(node, {"03"});
  EXPECT_EQ(FinishedRun(options, node.environment()).outcome.code, 3);
}

// The load is that of an ignored process, so that only the sensor tells against the other one.
TEST(BusyGpu, IsOneThatReadsBusyHoweverSmallItsUser) {
  const LiveNode node({"mi210", "--inject", "kernel-hang:after=0"});
  const auto small_job = start_as_rdcd(node);
  const Child load({built("gpuqual-suites"), "--gtest_filter=Runtime.Answers"}, node.environment());
  await("load", [&] { return node.shell("cat $gpu/gpu_busy_percent").starts_with("100"); });
  const FinishedRun run({"--filter", "Runtime.Answers", "--xnack", "off", "--ignore-process",
                         std::to_string(load.pid())},
                        node.environment());
  EXPECT_THAT(run.report.result("Runtime.Answers", 0, "off")["message"].dump(),
              HasSubstr("in use by process " + std::to_string(small_job->pid())));
}

TEST(BusyGpu, IsNotOneWhoseProcessTheUserNames) {
  const LiveNode node({"2xmi210"});
  const auto job = start_other_job(node, {kSecondBus});
  const Scratch site;
  site.write("site.toml", "ignore_processes = ['gpu-holder']\n");
  for (const auto& [options, code] :
       {std::pair<Words, int>{
            {"--ignore-process", std::to_string(job->pid()), "--ignore-process", "rdcd"}, 0},
        {{"--config", site / "site.toml"}, 0},
        {{"--ignore-process", "gpu,1"}, 3}}) {
    Words words = {"--gpus", "1", "--filter", "Runtime.Answers", "--xnack", "off"};
    words.insert(words.end(), options.begin(), options.end());
    EXPECT_EQ(FinishedRun(words, node.environment()).outcome.code, code) << options.back();
  }
}

TEST(BusyGpu, KeepsPowerControlOffTheOtherDieOfItsPackage) {
  const LiveNode node({"mi250"});
  const auto job = start_other_job(node, {kSecondBus});
  const FinishedRun run({"--gpus", "0", "--filter", "Runtime.Answers,PowerControl.Level",
                         "--allow-power-control", "--xnack", "off"},
                        node.environment());
  EXPECT_EQ(run.report.result("Runtime.Answers", 0, "off")["status"], "pass");
  EXPECT_EQ(run.report.result("PowerControl.Level", 0, "off")["status"], "blocked");
  EXPECT_THAT(run.report.findings(), ElementsAre("gpu-busy@" + run.report.pci_of(1)));
}

TEST(BusyGpu, IsNotOneOnWhichARuntimeHasMerelyStartedOrBesideAnotherRun) {
  const LiveNode node({"2xmi210"});
  const auto job = start_other_job(node, {});
  BackgroundRun other(node, {"--gpus", "1", "--filter", "Copy.Pinned,Runtime.Answers", "--xnack",
                             "off", "--idle", "5m"});
  await_event(other, "idle for");
  const FinishedRun run({"--gpus", "0", "--filter", "Runtime.Answers", "--xnack", "off"},
                        node.environment());
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), IsEmpty());
}

TEST(BusyGpu, IsGivenUpToAJobThatArrivesDuringACheck) {
  const LiveNode node({"2xmi210"});
  BackgroundRun run(node, {"--gpus", "1", "--filter", "Copy.*,Runtime.Answers", "--xnack", "off",
                           "--idle", "2s"});
  await_event(run, "idle for");
  const auto job = start_other_job(node, {kSecondBus});
  EXPECT_EQ(run.finish().code, 3);
  const Report report(run.folder().read("report.json"));
  EXPECT_THAT(report.json["results"].dump(), HasSubstr(R"("not alone":"GPU 1 is in use)"));
  EXPECT_EQ(report.result("Runtime.Answers", 1, "off")["status"], "blocked");
}

TEST(BusyGpu, IsNotCalledSlowBesideAJobThatArrives) {
  const LiveNode node({"2xmi210", "--inject", "slow-hbm:gpu=1"});
  BackgroundRun run(
      node, {"--gpus", "1", "--filter", "Bandwidth.Triad", "--xnack", "off", "--idle", "2s"});
  await_event(run, "idle for");
  const auto job = start_other_job(node, {kSecondBus});
  EXPECT_EQ(run.finish().code, 3);
  EXPECT_THAT(Report(run.folder().read("report.json")).findings(),
              ElementsAre(testing::StartsWith("gpu-busy")));
}

TEST(BusyGpu, MakesAStrictSoakWaitAndEndInconclusive) {
  const LiveNode node({"2xmi210"});
  const auto job = start_other_job(node, {kSecondBus});
  const FinishedRun run({"--gpus", "1", "--filter", "Runtime.Answers", "--xnack", "off", "--strict",
                         "--duration", "4s"},
                        node.environment());
  EXPECT_EQ(run.outcome.code, 3) << run.outcome.output;
  EXPECT_THAT(run.report.json["results"], testing::SizeIs(1));
}

TEST(BusyGpu, ANeighboursBugDoesNotFailTheRun) {
  const LiveNode node({"2xmi210"});
  const auto job = start_other_job(node, {kSecondBus});
  BackgroundRun run(
      node, {"--gpus", "0", "--filter", "Runtime.Answers", "--xnack", "off", "--idle", "1s"});
  await_event(run, "idle for");
  node.shell(
      "echo '<3>amdgpu: sq_intr: error, se 0, data 0x0, sh 0, priv 0, wave_id 0, simd_id 0, cu_id "
      "0, err_type 1' >> /dev/kmsg");
  const Outcome outcome = run.finish();
  EXPECT_EQ(outcome.code, 0) << outcome.output;
}

TEST(LostMonitor, IsReplacedAndTheRunGoesOn) {
  const LiveNode node({"mi210", "--inject", "ecc-correctable:after=0,every=1"});
  BackgroundRun run(node, {"--filter", "Runtime.Answers", "--xnack", "off", "--idle", "2s"});
  await_event(run, "idle for");
  run.kill_child("gpuqual-monitor");
  EXPECT_EQ(run.finish().code, 0);
  const Report report(run.folder().read("report.json"));
  EXPECT_THAT(report.findings(), testing::Contains("monitor-restarted"));
  EXPECT_THAT(report.json["findings"].dump(), HasSubstr("was ended by SIGKILL"));
  EXPECT_TRUE(report.result("Runtime.Answers", 0, "off")["notes"].contains("umc.correctable"));
}

TEST(LostMonitor, IsGivenUpAtItsFourthDeath) {
  const LiveNode node({"mi210"});
  BackgroundRun run(node, {"--filter", "Node.GpusPresent", "--duration", "5m"});
  await_event(run, "Node.GpusPresent");
  await("the monitor to stay dead", [&] {
    run.kill_child("gpuqual-monitor");
    return run.folder().read("events.jsonl").find("no-telemetry") != std::string::npos;
  });
  run.signal_supervisor(SIGINT);
  EXPECT_EQ(run.finish().code, 3);
  EXPECT_EQ(Report(run.folder().read("report.json")).result("Monitor", nullptr, nullptr)["status"],
            "blocked");
}

}  // namespace
}  // namespace gpuqual::test
