// Each check of the inventory is tripped by a fault of the virtual node, on the faulty GPU only.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

FinishedRun run_inventory(Words options) {
  options.insert(options.end(), {"--level", "health", "--filter", "Node.*,Identity.*"});
  return FinishedRun(options);
}

struct InventoryFault {
  std::string name;
  Words node;
  std::string fault;
  std::string check;  // of the node
  std::string status;
  std::vector<std::string> kinds;
  std::string message_part;
  std::vector<int> gpus = {1};
};

const InventoryFault kInventoryFaults[] = {
    {"NarrowLink",
     {"2xmi210"},
     "pcie-downtrain:gpu=1",
     "PcieLinks",
     "fail",
     {"pcie-downtrain"},
     "runs at 16 GT/s x4"},
    {"SlowLink",
     {"2xmi25"},
     "pcie-downtrain:gpu=1,width=16,speed=2.5",
     "PcieLinks",
     "fail",
     {"pcie-downtrain"},
     "runs at 2.5 GT/s x16"},
    {"NarrowLinkOfPartitions",
     {"2xmi300x", "--partition", "dpx"},
     "pcie-downtrain:gpu=2",
     "PcieLinks",
     "fail",
     {"pcie-downtrain"},
     "x4",
     {2}},
    {"OffTheBridge",
     {"4xmi210"},
     "xgmi-down:gpu=1,errors=0",
     "XgmiLinks",
     "fail",
     {"xgmi"},
     "lacks a member"},
    {"OffTheBoard",
     {"2xmi250"},
     "xgmi-down:gpu=1,errors=0",
     "XgmiLinks",
     "fail",
     {"xgmi"},
     "not in the xGMI hive"},
    {"OneLink",
     {"4xmi210"},
     "xgmi-down:gpu=1,peer=3,errors=0",
     "XgmiLinks",
     "fail",
     {"xgmi"},
     "GPU 1 and GPU 3 is down",
     {1, 3}},
    {"OneUnratedLink",
     {"4xmi100"},
     "xgmi-down:gpu=1,peer=3,errors=0",
     "XgmiLinks",
     "fail",
     {"xgmi"},
     "GPU 1 and GPU 3 is down",
     {1, 3}},
    {"SmallBar", {"2xmi210"}, "small-bar:gpu=1", "BarSize", "warn", {"small-bar"}, "only 256 of"},
    {"NoAtomics",
     {"2xmi210"},
     "no-pcie-atomics:gpu=1",
     "PcieAtomics",
     "fail",
     {"pcie-atomics"},
     "no PCIe atomics"},
    {"UnknownNuma",
     {"2xmi210"},
     "unknown-numa:gpu=1",
     "NumaNode",
     "warn",
     {"numa-node"},
     "no NUMA node"},
    {"OddVbios",
     {"3xmi210"},
     "odd-vbios:gpu=1",
     "FirmwareAlike",
     "warn",
     {"odd-firmware"},
     "VBIOS"},
    {"OddFirmware",
     {"3xmi210"},
     "odd-firmware:gpu=1",
     "FirmwareAlike",
     "warn",
     {"odd-firmware"},
     "smc firmware"},
    {"MissingCus",
     {"2xmi210"},
     "missing-cus:gpu=1",
     "SiblingsAlike",
     "fail",
     {"unlike-siblings", "wrong-identity"},
     "102 CUs"},
    {"MissingMemory",
     {"2xmi210"},
     "missing-memory:gpu=1,gib=2",
     "SiblingsAlike",
     "fail",
     {"unlike-siblings", "wrong-identity"},
     "62.0 GiB"},
    {"UnknownDevice",
     {"2xmi210"},
     "unknown-device:gpu=1",
     "GpusPresent",
     "pass",
     {"unknown-sku"},
     ""},
};

class InventoryFaults : public testing::TestWithParam<InventoryFault> {};

TEST_P(InventoryFaults, AreFoundOnTheirGpuOnly) {
  const InventoryFault& fault = GetParam();
  Words options = {"--inject", fault.fault, "--virtual"};
  options.insert(options.end(), fault.node.begin(), fault.node.end());
  const FinishedRun run = run_inventory(options);
  SCOPED_TRACE(run.outcome.output);

  std::set<std::string> expected;
  for (const std::string& kind : fault.kinds) {
    for (const int gpu : fault.gpus) expected.insert(kind + "@" + run.report.pci_of(gpu));
  }
  EXPECT_EQ(run.report.findings(), expected);
  EXPECT_EQ(run.outcome.code, fault.status == "fail" ? 1 : 0);
  const Json& result = run.report.result("Node." + fault.check, nullptr, nullptr);
  EXPECT_EQ(result["status"], fault.status);
  EXPECT_THAT(result["message"].dump(), HasSubstr(fault.message_part));
}

INSTANTIATE_TEST_SUITE_P(Each, InventoryFaults, testing::ValuesIn(kInventoryFaults),
                         [](const auto& tested) { return tested.param.name; });

TEST(VirtualInventory, EverySkuIsKnownAndHealthy) {
  for (const std::string node :
       {"mi25", "ssg", "vega56", "vega64", "mi50", "mi60", "2xmi100", "2xmi210", "4xmi250",
        "mi250x", "2xmi300a", "2xmi300x", "mi325x", "mi350x", "mi355x"}) {
    const FinishedRun run = run_inventory({"--virtual", node, "--expect", node});
    EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
    EXPECT_THAT(run.report.findings(), IsEmpty()) << node;
  }
}

TEST(VirtualInventory, AGuestIsKnownAndItsLinksAreNotJudged) {
  const FinishedRun run = run_inventory(
      {"--virtual", "2xmi210", "--inject", "virtual-function", "--expect", "2xmi210"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), IsEmpty());
  EXPECT_EQ(run.report.json["gpus"][0]["virtual_function"], true);
  EXPECT_EQ(run.report.result("Node.PcieLinks", nullptr, nullptr)["status"], "skip");
}

TEST(VirtualInventory, AnUnknownGpuIsSaidToHaveADerivedProfile) {
  const FinishedRun run = run_inventory({"--virtual", "mi210", "--inject", "unknown-device:gpu=0"});
  EXPECT_EQ(run.report.json["gpus"][0]["derived_profile"], true);
  EXPECT_THAT(run.outcome.output,
              HasSubstr("derived: gfx90a, 104 CUs at 1700 MHz, 64.0 GiB at 1638 GB/s"));
}

TEST(VirtualInventory, AFaultOfAGpuThatWasNotChosenIsNotReported) {
  const FinishedRun run =
      run_inventory({"--virtual", "2xmi210", "--inject", "pcie-downtrain:gpu=1", "--gpus", "0"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
}

TEST(VirtualInventory, InfoShowsTheLinks) {
  const Outcome info =
      gpuqual({"info", "--virtual", "2xmi210", "--inject", "pcie-downtrain:gpu=1"});
  EXPECT_THAT(info.output, HasSubstr("16 GT/s x4 of 16 GT/s x16"));
  EXPECT_THAT(info.output, HasSubstr("GPU 1 50 GB/s"));
}

TEST(VirtualPartitions, SixtyFourAreEightPackages) {
  const FinishedRun run =
      run_inventory({"--virtual", "8xmi300x", "--partition", "cpx", "--expect", "8xmi300x"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_EQ(run.report.json["gpus"].size(), 64);
  EXPECT_EQ(run.report.result("Node.PartitionsPresent", nullptr, nullptr)["status"], "pass");
}

TEST(VirtualPartitions, AMissingOneIsNamed) {
  const FinishedRun run = run_inventory(
      {"--virtual", "2xmi300x", "--partition", "qpx", "--inject", "missing-partition:gpu=0"});
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
  std::string lost = run.report.pci_of(0);
  lost.back() = '3';
  EXPECT_THAT(run.report.findings(), ElementsAre("missing-partition@" + lost));
  EXPECT_EQ(run.report.result("Node.PartitionsPresent", nullptr, nullptr)["status"], "fail");
}

TEST(VirtualPartitions, AFaultOfOneIsFoundOnThatOne) {
  if (!build_has_code_for("gfx942")) GTEST_SKIP() << "this build has no code for gfx942";
  const FinishedRun run({"--virtual", "2xmi300x", "--partition", "cpx", "--inject",
                         "dropped-copy:gpu=11,every=1", "--gpus", "3,8,11,12", "--xnack", "off",
                         "--filter", "Identity.*,Copy.Pinned"});
  EXPECT_THAT(run.report.findings(), ElementsAre("bad-copy@" + run.report.pci_of(11)))
      << run.outcome.output;
  for (const int gpu : {3, 8, 11, 12}) {
    EXPECT_EQ(run.report.result("Identity.RuntimesAgree", gpu, "off")["status"], "pass");
  }
}

}  // namespace
}  // namespace gpuqual::test
