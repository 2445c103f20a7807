// Each fault of the virtual node is found on the faulty GPU, and on no other.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

struct FaultCase {
  std::string name;
  std::string fault;  // for GPU 1 of a 2xmi210
  std::string level;
  std::string filter;  // keeps the test short; the level must include these checks
  std::string finding;
  std::string message_part;
  Words more_options = {"--xnack", "on"};
};

const FaultCase kFaultCases[] = {
    {"SmiHang", "smi-hang:gpu=1", "health", "*", "smi-hang", "5 s"},
    {"EccOnRecord", "ecc-uncorrectable:gpu=1", "health", "*", "ras-uncorrectable", "umc"},
    {"VramStuckBit", "vram-stuck-bit:gpu=1", "quick", "Memory.*", "bad-memory",
     "byte offset 0xc45678; bit mask 0x0000000000000400; a second run gave the same errors"},
    {"VramAlias", "vram-alias:gpu=1", "standard", "Memory.OwnAddress", "bad-memory", "bit mask"},
    {"HotCorruption",
     "hot-corruption:gpu=1",
     "standard",
     "Burn.*",
     "hot-corruption",
     "first on XCD 0",
     {"--burn", "5s"}},
    {"ThermalThrottle", "thermal-throttle:gpu=1", "standard", "Burn.*", "thermal", "", {}},
    {"PeerCorruption", "peer-corruption:gpu=1", "standard", "Peer.*", "peer-corruption", "wrong"},
    {"BadAlu", "bad-alu:gpu=1,cu=37", "quick", "Screen.*", "silent-corruption",
     "CU 37 (XCD 0, shader engine 2"},
    {"BadMfma", "bad-mfma:gpu=1,cu=103", "quick", "Screen.*", "silent-corruption", "CU 103 ("},
    {"BadLds", "bad-lds:gpu=1,cu=12", "quick", "Screen.*", "silent-corruption", "CU 12 ("},
    {"BadAluInAnOperator", "bad-alu:gpu=1,cu=0", "standard", "Convolution.*", "wrong-result",
     "expected"},
    {"BadMfmaInAGemm", "bad-mfma:gpu=1,cu=0", "standard", "Gemm.MatrixFp16", "wrong-result",
     "expected"},
    {"DroppedAtomics", "dropped-atomics:gpu=1", "standard", "Atomics.Device", "bad-atomics",
     "wrong"},
    {"MigrationCorruption", "migration-corruption:gpu=1", "standard", "Unified.PingPong",
     "bad-migration", "wrong"},
    {"XnackStuckOn",
     "xnack-stuck-on:gpu=1",
     "standard",
     "Protection.PageableMemory",
     "missing-protection",
     "Protection",
     {"--xnack", "off"}},
    {"StuckClock", "stuck-clock:gpu=1", "quick", "Clocks.*", "stuck-clock", "MHz"},
    {"ResumeFailure", "resume-failure:gpu=1", "standard", "Wake.RuntimeSuspend", "resume-failed",
     "resume of IP block"},
    {"ClockSwitchCorruption",
     "clock-switch-corruption:gpu=1",
     "standard",
     "PowerControl.Level",
     "clock-switch-corruption",
     "wrong",
     {"--xnack", "on", "--allow-power-control"}},
    {"SlowHbm", "slow-hbm:gpu=1", "quick", "Bandwidth.Triad", "slow-memory", "1115 GB/s"},
    {"SlowCompute", "slow-compute:gpu=1", "quick", "Compute.FmaFp32", "slow-compute", "TFLOP/s"},
    {"SlowDotProducts", "slow-compute:gpu=1", "standard", "Compute.DotInt8", "slow-compute",
     "TOP/s"},
    {"SlowMatrixCores", "slow-compute:gpu=1", "standard", "Matrix.Fp16", "slow-compute", "TFLOP/s"},
    {"BadLdsInAChase", "bad-lds:gpu=1,cu=0", "standard", "Latency.Lds", "wrong-result", "wrong"},
    {"StuckBitInAChase", "vram-stuck-bit:gpu=1,offset=0,bit=0", "standard", "Latency.Hbm",
     "wrong-result", "wrong"},
    {"DroppedCopy", "dropped-copy:gpu=1", "quick", "Copy.*", "bad-copy", "wrong"},
    {"SlowHostLink", "slow-link:gpu=1,host=1", "standard", "Transfer.*", "slow-link", "of PCIe"},
    {"DroppedTransfer", "dropped-copy:gpu=1,every=1", "standard", "Transfer.*", "bad-copy",
     "wrong"},
    {"UncountedLaunch", "dropped-atomics:gpu=1", "standard", "Launch.*", "wrong-result",
     "launches"},
    {"GpuReset",
     "gpu-reset:gpu=1",
     "quick",
     "Copy.Pinned",
     "gpu-reset",
     "GPU reset begin",
     {"--xnack", "on", "--timeout", "12s"}},
    {"EccUncorrectable",
     "ecc-uncorrectable:gpu=1,after=4",
     "quick",
     "Copy.Pinned",
     "ras-uncorrectable",
     "uncorrectable",
     {"--xnack", "on", "--timeout", "12s"}},
};

class Fault : public testing::TestWithParam<FaultCase> {};

TEST_P(Fault, IsFoundOnItsGpuOnly) {
  const FaultCase& fault = GetParam();
  Words options = {"--virtual", "2xmi210",   "--inject", fault.fault,
                   "--level",   fault.level, "--filter", fault.filter};
  options.insert(options.end(), fault.more_options.begin(), fault.more_options.end());
  const FinishedRun run(options);
  SCOPED_TRACE(run.outcome.output);

  EXPECT_EQ(run.outcome.code, 1);
  const std::string place = "@" + run.report.pci_of(1);
  EXPECT_THAT(run.report.findings(), testing::Contains(fault.finding + place));
  EXPECT_THAT(run.report.findings(), testing::Each(testing::EndsWith(place)));
  for (const Json& finding : run.report.json["findings"]) {
    EXPECT_NE(finding["advice"], "");
    if (finding["kind"] != fault.finding) continue;
    EXPECT_THAT(finding["message"].dump(), HasSubstr(fault.message_part));
  }
  for (const Json& result : run.report.json["results"]) {
    if (result["gpu"] != 0) continue;
    EXPECT_THAT(result["status"].get<std::string>(), testing::AnyOf("pass", "skip"));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Fault, testing::ValuesIn(kFaultCases),
                         [](const auto& tested) { return tested.param.name; });

TEST(NodeFault, AMissingGpuIsNamedAndTheOthersKeepTheirNumbers) {
  const FinishedRun healthy({"--virtual", "2xmi210", "--level", "health"});
  const FinishedRun run(
      {"--virtual", "2xmi210", "--level", "health", "--inject", "missing-gpu:gpu=0"});
  EXPECT_EQ(healthy.outcome.code, 0);
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(),
              testing::ElementsAre("missing-gpu@" + healthy.report.pci_of(0)));
  EXPECT_EQ(run.report.pci_of(1), healthy.report.pci_of(1));
}

TEST(NodeFault, AGpuAboveItsFloorIsStillCaughtByItsSiblings) {
  const FinishedRun run({"--virtual", "4xmi210", "--inject", "slow-hbm:gpu=2,factor=0.85",
                         "--filter", "Bandwidth.Triad", "--xnack", "off"});
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("slow-memory@" + run.report.pci_of(2)));
  const Json& slow = run.report.result("Bandwidth.Triad", 2, "off");
  EXPECT_EQ(slow["status"], "fail");
  EXPECT_GT(slow["measurements"][0]["value"], slow["measurements"][0]["floor"]);
  EXPECT_THAT(slow["message"].dump(),
              HasSubstr("15% behind the median of the best 3 of 4 like GPUs"));
  EXPECT_THAT(run.report.results_with("pass"), testing::SizeIs(3));
}

TEST(NodeFault, WrongTimestampsNeitherPassASlowGpuNorFailItsSibling) {
  const FinishedRun run({"--virtual", "2xmi210", "--inject", "slow-hbm:gpu=1", "--inject",
                         "slow-timestamps:gpu=1,factor=0.005", "--filter",
                         "Bandwidth.Triad,Compute.FmaFp64,Matrix.Fp64,Transfer.Host,Peer.Kernel",
                         "--xnack", "off"});
  EXPECT_EQ(run.outcome.code, 3) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), testing::Each(testing::StartsWith("impossible-rate")));
  for (const char* check : {"Bandwidth.Triad", "Compute.FmaFp64", "Matrix.Fp64", "Transfer.Host"}) {
    EXPECT_EQ(run.report.result(check, 0, "off")["status"], "pass") << check;
    EXPECT_EQ(run.report.result(check, 1, "off")["status"], "blocked") << check;
  }
  EXPECT_EQ(run.report.result("Peer.Kernel", nullptr, "off")["status"], "blocked");
}

TEST(NodeFault, AMissingGpuFailsWhateverWasSelected) {
  for (const auto& [option, value] : {std::pair{"--filter", "Identity.*"}, {"--gpus", "1"}}) {
    const FinishedRun run({"--virtual", "2xmi210", "--level", "health", "--inject",
                           "missing-gpu:gpu=1", option, value});
    EXPECT_EQ(run.outcome.code, 1);
    EXPECT_THAT(run.report.findings(), testing::ElementsAre(testing::StartsWith("missing-gpu@")));
  }
}

TEST(NodeFault, RefusedXnackBlocksThatModeOnly) {
  const FinishedRun run(
      {"--virtual", "2xmi210", "--inject", "xnack-refused", "--filter", "Runtime.*"});
  EXPECT_EQ(run.outcome.code, 3);
  EXPECT_THAT(run.report.findings(), testing::ElementsAre("xnack-refused"));
  for (const int gpu : {0, 1}) {
    EXPECT_EQ(run.report.result("Runtime.Answers", gpu, "off")["status"], "pass");
    EXPECT_EQ(run.report.result("Runtime.Answers", gpu, "on")["status"], "blocked");
  }
}

TEST(NodeFault, AWarningInTheKernelLogFailsOnlyAStrictRun) {
  Words options = {"--virtual", "mi210",       "--inject", "ecc-correctable:every=1",
                   "--filter",  "Copy.Pinned", "--xnack",  "off"};
  const FinishedRun lenient(options);
  EXPECT_EQ(lenient.outcome.code, 0);
  EXPECT_THAT(lenient.report.findings(),
              testing::ElementsAre("ras-correctable@" + lenient.report.pci_of(0)));
  options.emplace_back("--strict");
  EXPECT_EQ(FinishedRun(options).outcome.code, 1);
}

TEST(NodeFault, AnOverriddenTargetIsNoPass) {
  const FinishedRun run(
      {"--virtual", "mi210", "--filter", "Identity.RuntimesAgree", "--xnack", "off"},
      {{"HSA_OVERRIDE_GFX_VERSION", "9.0.8"}});
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
}

}  // namespace
}  // namespace gpuqual::test
