// xGMI links that are lost while the driver runs.

#include <gmock/gmock.h>

#include "core/node/metrics_table.hpp"
#include "suites/inventory/audit.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

template <class Field>
std::string packed(std::initializer_list<Field> fields) {
  return {reinterpret_cast<const char*>(std::data(fields)), fields.size() * sizeof(Field)};
}

std::string metrics_header(char revision) { return {0, 0, 1, revision, 0, 0, 0, 0}; }

std::optional<int> xgmi_links_up(const std::string& table) {
  const std::optional<XgmiPorts> ports = xgmi_ports(table);
  return ports ? std::optional(ports->up) : std::nullopt;
}

TEST(XgmiStatus, IsReadFromEachLayoutThatHasIt) {
  const std::string states = packed<uint16_t>({1, 1, 1, 1, 0, 1, 0, 0xffff});
  const auto fixed = [](char revision, const std::string& values) {
    return metrics_header(revision) + std::string(256, '\1') + values;
  };
  EXPECT_EQ(xgmi_links_up(fixed(7, states)), 5);
  EXPECT_EQ(xgmi_links_up(fixed(8, states)), 5);
  EXPECT_EQ(xgmi_ports(fixed(8, states)).value().down, 2);
  EXPECT_EQ(xgmi_links_up(fixed(7, std::string(16, '\0'))), 0);
  EXPECT_EQ(xgmi_links_up(fixed(6, states)), std::nullopt);
  EXPECT_EQ(xgmi_links_up(fixed(7, std::string(16, '\xff'))), std::nullopt);
  EXPECT_EQ(xgmi_links_up(fixed(7, states.substr(1))), std::nullopt);

  const std::string written_data = packed<uint64_t>({6 << 20 | 30 << 10 | 2, 1, 1});
  EXPECT_EQ(xgmi_links_up(metrics_header(9) + written_data), std::nullopt);
  EXPECT_EQ(xgmi_links_up(metrics_header(9) + written_data +
                          packed<uint64_t>({2 << 20 | 31 << 10 | 8}) + states),
            5);
}

TEST(XgmiStatus, PortsDownOnEveryDeviceAreNoFaultButOneSilentDeviceIsNoPass) {
  Inventory node;
  Audit audit;
  for (const char* pci : {"0000:03:00.0", "0000:23:00.0", "0000:43:00.0"}) {
    audit.judge(
        node.gpus.emplace_back(Gpu{.pci = pci, .gfx = "gfx942", .package = pci, .hive_id = "1"}));
  }
  audit_live_xgmi(audit, node, [](const Gpu& gpu) {
    return gpu.pci == "0000:43:00.0" ? std::nullopt : std::optional(5);
  });
  EXPECT_THAT(audit.flaws, testing::IsEmpty());
  EXPECT_THAT(audit.unread, testing::ElementsAre(testing::Key("0000:43:00.0")));

  Audit on_old_driver{.judged = audit.judged};
  audit_live_xgmi(on_old_driver, node, [](const Gpu&) { return std::nullopt; });
  EXPECT_THAT(on_old_driver.unread, testing::IsEmpty());
  EXPECT_THAT(on_old_driver.left_out, testing::SizeIs(3));
}

TEST(XgmiStatus, LinksThatGoDownEvenlyAreFound) {
  const FinishedRun run(split(
      "--virtual 4xmi300x --filter Node.XgmiLinks --inject xgmi-down:gpu=0,peer=1,errors=0,late=1 "
      "--inject xgmi-down:gpu=2,peer=3,errors=0,late=1",
      " "));
  EXPECT_THAT(run.report.findings(),
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::StartsWith("xgmi@"))));
}

TEST(XgmiStatus, ATargetThatIsNotKnownIsAskedAllTheSame) {
  Inventory node;
  Audit audit;
  for (const char* pci : {"0000:03:00.0", "0000:23:00.0", "0000:43:00.0"}) {
    audit.judge(
        node.gpus.emplace_back(Gpu{.pci = pci, .gfx = "gfx941", .package = pci, .hive_id = "1"}));
  }
  Audit silent = audit;
  audit_live_xgmi(audit, node, [](const Gpu& gpu) { return gpu.pci == "0000:43:00.0" ? 6 : 7; });
  EXPECT_THAT(audit.flaws, testing::ElementsAre(testing::Field(&Flaw::pci, "0000:43:00.0")));
  audit_live_xgmi(silent, node, [](const Gpu&) { return std::nullopt; });
  EXPECT_THAT(silent.left_out, testing::SizeIs(3));
}

TEST(XgmiStatus, ALateLossNamesTheEndsOfOneLinkOrTheDeviceThatLostAll) {
  const auto run_with = [](const std::string& keys) {
    return FinishedRun({"--virtual", "4xmi300x", "--filter", "Node.XgmiLinks", "--inject",
                        "xgmi-down:gpu=1,errors=0,late=1" + keys});
  };
  EXPECT_THAT(run_with(",peer=2").report.findings(),
              testing::UnorderedElementsAre("xgmi@0000:23:00.0", "xgmi@0000:43:00.0"));
  EXPECT_THAT(run_with("").report.findings(), testing::ElementsAre("xgmi@0000:23:00.0"));
}

TEST(XgmiStatus, AHiveWithNoLinkUpIsNoPass) {
  const FinishedRun run({"--virtual", "2xmi300x", "--filter", "Node.XgmiLinks", "--inject",
                         "xgmi-down:gpu=0,peer=1,errors=0,late=1"});
  EXPECT_EQ(run.outcome.code, 3);
  EXPECT_THAT(run.outcome.output, testing::HasSubstr("no xGMI link of its hive reads as up"));
}

TEST(XgmiStatus, AFaultOfOtherGpusLeavesLateLossesUnjudgedAndSaysSo) {
  const FinishedRun run({"--virtual", "4xmi300x", "--filter", "Node.XgmiLinks", "--gpus", "2,3",
                         "--inject", "xgmi-down:gpu=0,peer=1,errors=0"});
  EXPECT_THAT(run.outcome.output, testing::ContainsRegex("not judged: .*links lost since"));
}

TEST(XgmiStatus, AGpuThatDoesNotAnswerBlocksTheCheckOnlyIfItWasSelected) {
  const auto status_with = [](const std::string& gpus) {
    const FinishedRun run({"--virtual", "4xmi300x", "--filter", "Node.XgmiLinks", "--gpus", gpus,
                           "--inject", "smi-hang:gpu=0"});
    return Json(run.report.result("Node.XgmiLinks", nullptr, nullptr)["status"]);
  };
  EXPECT_EQ(status_with("0,1"), "blocked");
  EXPECT_EQ(status_with("2,3"), "pass");
}

}  // namespace
}  // namespace gpuqual::test
