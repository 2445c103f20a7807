// PCIe links, BARs, atomics and NUMA nodes, on made-up trees.
#include <gmock/gmock.h>

#include "tests/support/made_up_node.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PcieLinks : public testing::Test {
 protected:
  Audit audit() { return audit_pcie_links(node_.read(), node_.path()); }

  MadeUpNode node_{3, kMi210};
};

TEST_F(PcieLinks, EveryHopIsJudged) {
  EXPECT_THAT(verdicts(audit()), IsEmpty());
  EXPECT_EQ(audit().judged.size(), 3);
  node_.train(1, kRoot, 16, 8);
  node_.train(2, kSwitchDown, 8, 16);
  EXPECT_THAT(verdicts(audit()), ElementsAre(fails(1), fails(2)));
  EXPECT_EQ(audit().flaws[0].message,
            "GPU 1 is behind the link from 0000:10:00.0 to 0000:11:00.0, which runs at 16 GT/s x8 "
            "where both ends allow 16 GT/s x16");
}

TEST_F(PcieLinks, AGen3HostIsNoFault) {
  for (const int card : {0, 1, 2}) {
    node_.set_link(card, kRoot, "max", 8, 16);
    node_.train(card, kRoot, 8, 16);
  }
  EXPECT_THAT(verdicts(audit()), IsEmpty());
}

TEST_F(PcieLinks, ANarrowSlotAmongWideOnesWarns) {
  node_.set_link(1, kSwitchDown, "max", 16, 8);
  node_.train(1, kSwitchDown, 16, 8);
  EXPECT_THAT(verdicts(audit()), ElementsAre(warns(1)));
}

TEST_F(PcieLinks, TheLinkInsideTheCardIsNotJudged) {
  node_.train(1, kCardDown, 2.5, 16);
  EXPECT_THAT(verdicts(audit()), IsEmpty());
}

TEST_F(PcieLinks, PowerSavingExcusesOnlyWhatItsLevelsVary) {
  node_.write(1, "pp_dpm_pcie", "0: 2.5GT/s, x16 80Mhz *\n1: 16.0GT/s, x16 616Mhz ");
  node_.train(1, kSwitchDown, 2.5, 16);
  EXPECT_THAT(verdicts(audit()), IsEmpty());
  EXPECT_THAT(audit().left_out.at(node_.pci(1)), HasSubstr("saving power at 2.5 GT/s"));
  node_.train(1, kSwitchDown, 2.5, 4);
  EXPECT_THAT(verdicts(audit()), ElementsAre(fails(1)));

  node_.train(1, kSwitchDown, 16, 16);
  node_.train(1, kRoot, 2.5, 16);  // the GPU has no say in this one
  node_.write(2, "pp_dpm_pcie", "0: 8.0GT/s, x16 \n1: 8.0GT/s, x16 *");
  node_.train(2, kSwitchDown, 8, 16);
  EXPECT_THAT(verdicts(audit()), ElementsAre(fails(1), fails(2)));
}

TEST_F(PcieLinks, ASuspendedGpuIsNotJudged) {
  node_.write(1, "power/runtime_status", "suspended");
  node_.train(1, kSwitchDown, 2.5, 1);
  EXPECT_THAT(verdicts(audit()), IsEmpty());
  EXPECT_FALSE(audit().judged.contains(node_.pci(1)));
}

TEST_F(PcieLinks, GuestsAndGpusOnTheFabricAreNotJudged) {
  node_.cards[0].in_guest = true;
  node_.cards[1] = {.device_id = 0x7408, .compute_units = 110, .host_link_type = 11};
  node_.cards[2] = {0x74a0, 90402, 228, 6};
  for (const int card : {0, 1, 2}) node_.set_link(card, kRoot, "current", 2.5, 1);
  EXPECT_THAT(verdicts(audit()), IsEmpty());
  EXPECT_THAT(audit().judged, IsEmpty());
}

TEST_F(PcieLinks, UnreadableIsUnknown) {
  node_.write(1, "current_link_speed", "Unknown", kRoot);
  node_.write(1, "current_link_width", "63", kSwitchUp);
  EXPECT_THAT(verdicts(audit()), IsEmpty());
  EXPECT_THAT(audit().unread, ElementsAre(testing::Key(node_.pci(1))));
}

TEST(Selection, ADevicesFlawGoesToItsFirstSelectedPartition) {
  MadeUpNode node(2, kMi300xInCpx);
  node.train(1, kRoot, 16, 4);
  const Inventory seen = node.read();
  const Audit audit = audit_pcie_links(seen, node.path());
  EXPECT_THAT(verdicts(audit.concerning(seen.gpus)), ElementsAre(fails(1)));
  EXPECT_THAT(verdicts(audit.concerning({seen.find("11"), seen.find("12")})),
              ElementsAre(fails(1, 3)));
  EXPECT_THAT(verdicts(audit.concerning({seen.find("7")})), IsEmpty());
  EXPECT_THAT(audit.concerning({seen.find("7")}).judged, ElementsAre(node.pci(0)));
}

TEST(Bars, MustSpanTheWholeDevice) {
  MadeUpNode node(3, kMi300xInCpx);
  node.write(1, "mem_info_vis_vram_total", std::to_string(uint64_t{32} << 30));
  node.write(2, "mem_info_vis_vram_total", "");
  const Audit audit = audit_bars(node.read(), node.path());
  EXPECT_THAT(verdicts(audit), ElementsAre(warns(1)));
  EXPECT_THAT(audit.unread, ElementsAre(testing::Key(node.pci(2))));

  node.write(2, "resource", "0x00000000c0000000 0x00000000cfffffff 0x000000000014220c");
  EXPECT_EQ(node.read().find("16").bar_bytes, 256 << 20);
}

TEST(PcieAtomics, FailOnlyWhereTheGpusLikeHaveThem) {
  MadeUpNode some(2, kMi210);
  some.cards[1].host_link_flags = 13;
  EXPECT_THAT(verdicts(audit_pcie_atomics(some.read())), ElementsAre(fails(1)));
  MadeUpNode none(2, {.host_link_flags = 13});
  EXPECT_THAT(verdicts(audit_pcie_atomics(none.read())), ElementsAre(warns(0), warns(1)));
}

TEST(Numa, AnUnknownNodeMattersOnlyWhereThereAreSeveral) {
  MadeUpNode node(1, kMi210);
  node.write(0, "numa_node", "-1");
  node.root().write("sys/devices/system/node/online", "0\n");
  EXPECT_THAT(verdicts(audit_numa(node.read(), node.path())), IsEmpty());
  node.root().write("sys/devices/system/node/online", "0-1\n");
  EXPECT_THAT(verdicts(audit_numa(node.read(), node.path())), ElementsAre(warns(0)));
}

TEST(Numa, TheNodeNeedsMemory) {
  MadeUpNode node(2, kMi210);
  node.write(1, "numa_node", "2");
  node.root().write("sys/devices/system/node/has_cpu", "0-3\n");
  node.root().write("sys/devices/system/node/has_memory", "0-1,3\n");
  const Audit audit = audit_numa(node.read(), node.path());
  ASSERT_THAT(verdicts(audit), ElementsAre(warns(1)));
  EXPECT_EQ(audit.flaws[0].message, "GPU 1 is on NUMA node 2, which has no memory");
}

}  // namespace
}  // namespace gpuqual::test
