// Each host and RAS check is tripped by a fault of the virtual node, on that GPU only.
#include <gmock/gmock.h>

#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

struct HostFault {
  std::string name;
  Words options;  // for a 2xmi210
  std::string check;
  std::string status;
  std::set<std::string> findings;  // with @N for the address of GPU N
  std::string message_part;
  Environment environment;
};

// clang-format off
const HostFault kHostFaults[] = {
  {"ClosedRenderNode", {"--inject", "no-render-access:gpu=1"}, "Host.DeviceAccess", "fail", {"device-access@1", "gpu-withheld@1"}, "with the groups"},
  {"OldDriver", {"--driver", "version=5.11.14"}, "Host.DriverVersion", "warn", {"driver-mismatch"}, "5.11.14"},
  {"NoRecovery", {"--driver", "gpu_recovery=0"}, "Host.DriverParameters", "warn", {"driver-parameter"}, "gpu_recovery=0"},
  {"NumaBalancing", {"--inject", "numa-balancing"}, "Host.NumaBalancing", "warn", {"numa-balancing"}, "is 1"},
  {"Iommu", {"--inject", "iommu-translated"}, "Host.Iommu", "warn", {"iommu-mode@0", "iommu-mode@1"}, "DMA"},
  {"Override", {}, "Host.Environment", "warn", {"environment"}, "gfx1030", {{"HSA_OVERRIDE_GFX_VERSION", "10.3.0"}}},
  {"StackedMasks", {}, "Host.Environment", "warn", {"environment"}, "0 GPUs", {{"ROCR_VISIBLE_DEVICES", "1"}, {"HIP_VISIBLE_DEVICES", "1"}}},
  {"Leak", {"--inject", "vram-leak:gpu=1"}, "Host.NoLeakedMemory", "warn", {"vram-leak@1"}, "no owner"},
  {"BadPages", {"--inject", "bad-pages:gpu=1"}, "Ras.RetiredPages", "fail", {"bad-page@1"}, "threshold is 655"},
  {"PagesAboveNewerThreshold", {"--inject", "bad-pages:gpu=1,count=200"}, "Ras.RetiredPages", "warn", {"bad-page@1"}, "is 128"},
  {"UnreservablePage", {"--inject", "bad-pages:gpu=1,count=3,failed=1"}, "Ras.RetiredPages", "fail", {"bad-page@1"}, "1 that cannot be reserved"},
  {"UnreadableCounters", {"--inject", "ras-unreadable:gpu=1"}, "Ras.NoUncorrectableErrors", "blocked", {"ras-unknown@1"}, "umc.uncorrectable"},
};
// clang-format on

std::set<std::string> with_gpu_numbers(const Report& report) {
  std::set<std::string> findings;
  for (const std::string& finding : report.findings()) {
    const size_t at = finding.find('@');
    const char* number = finding.ends_with("03:00.0") ? "@0" : "@1";
    findings.insert(at == std::string::npos ? finding : finding.substr(0, at) + number);
  }
  return findings;
}

class HealthFault : public testing::TestWithParam<HostFault> {};

TEST_P(HealthFault, IsFoundByItsCheckAlone) {
  const HostFault& fault = GetParam();
  Words options = {"--virtual", "2xmi210", "--level", "health"};
  options.insert(options.end(), fault.options.begin(), fault.options.end());
  const FinishedRun run(options, fault.environment);
  SCOPED_TRACE(run.outcome.output);
  EXPECT_EQ(run.outcome.code, fault.status == "fail" ? 1 : fault.status == "blocked" ? 3 : 0);
  EXPECT_EQ(with_gpu_numbers(run.report), fault.findings);
  const Json result = run.report.results_with(fault.status).at(0);
  EXPECT_EQ(result["check"], fault.check);
  EXPECT_THAT(result["message"].dump(), testing::HasSubstr(fault.message_part));
}

INSTANTIATE_TEST_SUITE_P(Each, HealthFault, testing::ValuesIn(kHostFaults),
                         [](const auto& tested) { return tested.param.name; });

TEST(HealthyHost, GivesNoFindingWithoutEccOrIommuOrKernelsOrWithAFewRetiredPages) {
  for (const Words& node : std::vector<Words>{{"mi25", "--inject", "iommu-off"},
                                              {"mi300a"},
                                              {"mi300x", "--inject", "virtual-function"},
                                              {"mi210", "--inject", "bad-pages:count=16"}}) {
    Words options = {"--filter", "Host,Ras", "--strict", "--virtual"};
    options.insert(options.end(), node.begin(), node.end());
    const FinishedRun run(options);
    EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  }
}

TEST(HealthyHost, LeavesASuspendedGpuAsleep) {
  const LiveNode node({"mi100", "--driver", "runpm=1"});
  node.shell("echo 50 > $gpu/power/autosuspend_delay_ms");
  const auto status = [&] { return node.shell("cat $gpu/power/runtime_status"); };
  await("the GPU to suspend", [&] { return status() == "suspended\n"; });
  const std::string awake_ms = node.shell("cat $gpu/power/runtime_active_time");
  const FinishedRun run({"--filter", "Host,Ras"}, node.environment());
  EXPECT_EQ(run.report.result("Ras.NoUncorrectableErrors", 0, nullptr)["status"], "blocked");
  EXPECT_EQ(node.shell("cat $gpu/power/runtime_active_time"), awake_ms);
}

TEST(WithheldGpu, IsNamedWhateverTheFilter) {
  const FinishedRun run(
      {"--virtual", "2xmi210", "--inject", "no-render-access:gpu=1", "--filter", "Ras"});
  EXPECT_THAT(with_gpu_numbers(run.report), testing::ElementsAre("gpu-withheld@1"));
}

TEST(MissingCode, IsReportedWhereKernelsMayBeNeeded) {
  if (build_has_code_for("gfx950")) GTEST_SKIP() << "this build has code for every SKU";
  const Outcome outcome = gpuqual(
      {"virtual", "mi355x", "--", built("gpuqual-suites"), "--gtest_filter=Host.CodeForGpu"});
  EXPECT_THAT(outcome.output, testing::HasSubstr("no code for gfx950"));
}

TEST(RisingCounter, IsChargedToTheCheckThatProvokedItAndStaysOnRecord) {
  const LiveNode node({"2xmi210", "--inject", "pcie-replays:gpu=1,count=1,replays=1000000"});
  const FinishedRun run({"--filter", "Copy.Pinned,Copy.DeviceToDevice", "--xnack", "off"},
                        node.environment());
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
  EXPECT_THAT(with_gpu_numbers(run.report), testing::Contains("pcie-replays@1"));
  EXPECT_THAT(with_gpu_numbers(run.report), testing::Each(testing::EndsWith("@1")));
  EXPECT_THAT(run.report.json["findings"].dump(), testing::HasSubstr("during Copy.Pinned"));
  ASSERT_EQ(run.report.results_with("fail").size(), 1);
  EXPECT_EQ(run.report.result("Copy.Pinned", 1, "off")["notes"]["pcie.replays"], "+1000000");

  const FinishedRun later({"--filter", "Ras.PcieErrors"}, node.environment());
  EXPECT_EQ(later.report.result("Ras.PcieErrors", 0, nullptr)["status"], "pass");
  // Which of the two depends on how long ago this machine booted.
  EXPECT_THAT(later.report.result("Ras.PcieErrors", 1, nullptr)["status"],
              testing::AnyOf("warn", "fail"));
}

TEST(LeakedMemory, IsFoundAfterTheRunThatLostIt) {
  const FinishedRun run({"--virtual", "2xmi210", "--inject", "vram-leak:gpu=1,at_exit=1",
                         "--filter", "Host.NoLeakedMemory,Runtime.Answers", "--xnack", "off"});
  EXPECT_EQ(run.outcome.code, 0);
  EXPECT_EQ(run.report.result("Host.NoLeakedMemory", 1, nullptr)["status"], "pass");
  EXPECT_THAT(with_gpu_numbers(run.report), testing::ElementsAre("vram-leak@1"));
}

TEST(ManyQueues, AWrongResultAmongThemIsFound) {
  const FinishedRun run({"--virtual", "2xmi210", "--inject", "dropped-copy:gpu=1,after=0,every=1",
                         "--filter", "Streams.MoreThanSlots", "--xnack", "off"});
  EXPECT_THAT(with_gpu_numbers(run.report), testing::ElementsAre("wrong-result@1"));
  EXPECT_THAT(run.report.result("Streams.MoreThanSlots", 0, "off")["notes"].dump(),
              testing::ContainsRegex("with 3[2-9] queues"));
}

TEST(CrossedSensors, AreFoundWhenEachGpuIsLoadedAlone) {
  const LiveNode node({"3xmi210"});
  const std::string preloaded = node.environment().at("LD_PRELOAD").value();
  const auto devices =
      std::filesystem::path(preloaded.substr(preloaded.rfind(':') + 1)).parent_path() /
      "sys/bus/pci/devices";
  const auto second = devices / "0000:23:00.0/gpu_busy_percent";
  const auto third = devices / "0000:43:00.0/gpu_busy_percent";
  rename(second, devices / "aside");
  rename(third, second);
  rename(devices / "aside", third);
  const FinishedRun run({"--filter", "Telemetry.FollowsLoad", "--xnack", "off"},
                        node.environment());
  EXPECT_THAT(run.report.findings(),
              testing::ElementsAre("wrong-identity@0000:23:00.0", "wrong-identity@0000:43:00.0"));
  EXPECT_EQ(run.report.result("Telemetry.FollowsLoad", 0, "off")["status"], "pass");
}

}  // namespace
}  // namespace gpuqual::test
