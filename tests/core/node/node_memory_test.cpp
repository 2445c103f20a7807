// What the node's memory makes of one look after another.
#include "core/node/memory/node_memory.hpp"

#include <gmock/gmock.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/node/memory/memory_file.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Remembering : public testing::Test {
 protected:
  // "03=aa 23=bb": the bus and the id of each GPU. Returns the addresses of those that are gone.
  std::vector<std::string> meet(const std::string& gpus, const std::string& boot = "first") {
    Inventory node;
    for (const std::string& gpu : split(gpus, " ")) {
      node.gpus.push_back({.pci = "0000:" + gpu.substr(0, 2) + ":00.0",
                           .device_id = 0x740f,
                           .unique_id = gpu.substr(3)});
    }
    return texts_of(memory_.meet(node, boot, now_, root_.path()), &AbsentGpu::pci);
  }

  void count(const std::string& counter, int64_t value, double seconds_later = 300) {
    memory_.take_counts(kFirst, {{counter, value}}, now_ += seconds_later);
  }

  std::vector<std::string> incidents(const std::string& pci = kFirst) {
    return texts_of(memory_.device_at(pci)->incidents, [](const Incident& incident) {
      return incident.finding.kind + " " + to_string(incident.finding.severity) +
             (incident.can_recover ? "" : " lasting");
    });
  }

  static constexpr const char* kFirst = "0000:03:00.0";
  static constexpr const char* kSecond = "0000:23:00.0";
  Scratch root_;
  NodeMemory memory_;
  double now_ = 1.8e9;
};

TEST_F(Remembering, AGpuThatIsGoneStaysMissingUntilItIsBackOrAcknowledged) {
  EXPECT_THAT(meet("03=aa 23=bb"), IsEmpty());
  EXPECT_THAT(meet("03=aa"), ElementsAre(kSecond));
  EXPECT_THAT(meet("03=aa", "second"), ElementsAre(kSecond));
  EXPECT_THAT(meet("03=aa 23=bb", "third"), IsEmpty());
  EXPECT_THAT(meet("23=bb", "third"), ElementsAre(kFirst));
  memory_.acknowledge();
  EXPECT_THAT(meet("23=bb", "third"), IsEmpty());
}

TEST_F(Remembering, NewAddressesAreNoLossAndBlameNoGpuThatHasMoved) {
  meet("03= 23=");
  EXPECT_THAT(meet("04= 24=", "second"), IsEmpty());
  meet("03=aa 23=bb", "third");
  EXPECT_THAT(meet("03=bb", "fourth"), ElementsAre(""));
}

TEST_F(Remembering, AGpuThatIsOnTheBusButNotListedIsNotGone) {
  meet("03=aa 23=bb");
  root_.write("sys/bus/pci/devices/0000:23:00.0/device", "0x740f\n");
  EXPECT_THAT(meet("03=aa"), IsEmpty());
}

TEST_F(Remembering, AnIncidentFollowsItsCardAndLeavesWithIt) {
  meet("03=aa 23=bb");
  count("umc.uncorrectable", 1);
  meet("03=bb 23=aa", "second");
  EXPECT_THAT(incidents(kFirst), IsEmpty());
  EXPECT_THAT(incidents(kSecond), ElementsAre("ras-uncorrectable fail lasting"));
  EXPECT_EQ(memory_.device_at(kSecond)->incidents[0].finding.pci, kSecond);
  EXPECT_THAT(meet("03=bb 23=cc", "third"), IsEmpty());
  EXPECT_THAT(incidents(kSecond), IsEmpty());
}

TEST_F(Remembering, OnlyGrowthCountsAndRetiredPagesOutliveAReboot) {
  meet("03=aa");
  count(kRetiredPageCounter, 2);
  count("umc.correctable", 40);
  count("aer.0000:03:00.0.fatal", 1);
  EXPECT_THAT(incidents(), IsEmpty());
  count("umc.correctable", 41);
  meet("03=aa", "second");
  count(kRetiredPageCounter, 3);
  EXPECT_THAT(incidents(), ElementsAre("ras-correctable warn", "bad-page warn lasting"));
}

TEST_F(Remembering, LinkErrorsAreJudgedByTheirRateSinceTheLastLook) {
  meet("03=aa");
  count(kReplayCounter, 1000);
  count(kReplayCounter, 1040);
  EXPECT_THAT(incidents(), IsEmpty());
  count(kReplayCounter, 1081);
  count(kReplayCounter, 3'900'000);
  EXPECT_THAT(incidents(), ElementsAre("pcie-replays warn", "pcie-replays fail"));
}

TEST_F(Remembering, AnAcceptedCountIsNoExcuseForTheSameCountAfterAReboot) {
  meet("03=aa");
  count("umc.uncorrectable", 1);
  memory_.acknowledge();
  count("umc.uncorrectable", 1);
  EXPECT_THAT(incidents(), IsEmpty());
  meet("03=aa", "second");
  EXPECT_THAT(memory_.device_at(kFirst)->accepted, IsEmpty());
  count("umc.uncorrectable", 1);
  EXPECT_THAT(incidents(), ElementsAre("ras-uncorrectable fail lasting"));
}

TEST_F(Remembering, AProgramsOwnFaultsAreNotTheNodes) {
  meet("03=aa");
  for (const FindingKind& kind : {kind::kPageFault, kind::kIllegalInstruction, kind::kOutOfMemory,
                                  kind::kPcieAer, kind::kGpuReset, kind::kResetFailed}) {
    memory_.take_logged(make_finding(kind, kFirst, "a line"), now_);
  }
  EXPECT_THAT(incidents(), ElementsAre("gpu-reset fail", "reset-failed fail lasting"));
}

TEST(MemoryFile, Version1OpensWholeAndIsStoredAgain) {
  const Scratch folder;
  folder.write("node.json", read_text(GPUQUAL_SOURCE_DIR "/tests/core/node/memory-1.json").value());
  const MemoryFile file(folder.path(), "node");
  file.update([](NodeMemory& memory) { ++memory.log.sequence; });
  const NodeMemory memory = file.read().value();
  EXPECT_EQ(memory.log.sequence, 1205);
  EXPECT_TRUE(memory.is_acknowledged);
  ASSERT_EQ(memory.devices.size(), 2);
  EXPECT_EQ(memory.devices[0].counts.at(kRetiredPageCounter), 2);
  EXPECT_EQ(memory.devices[0].accepted.at("umc.uncorrectable"), 1);
  EXPECT_EQ(memory.devices[0].incidents.at(0).finding.kind, "gpu-reset");
}

TEST(MemoryFile, OneThatCannotBeUsedIsNamedAndLeftAsItIs) {
  const Scratch folder;
  const MemoryFile file(folder.path(), "node");
  for (const auto& [text, cause] :
       TextMap{{"", "is damaged"},
               {R"({"version": 1, "devices": [{"pci": "x"}]})", "no PCI address"},
               {R"({"version": 2})", "has version 2"}}) {
    folder.write("node.json", text);
    EXPECT_THAT(error_of([&] { file.update([](NodeMemory& /*memory*/) {}); }), HasSubstr(cause));
    EXPECT_EQ(folder.read("node.json"), text);
  }
}

}  // namespace
}  // namespace gpuqual::test
