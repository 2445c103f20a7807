// Identity, partitions and likeness, on made-up trees.
#include <gmock/gmock.h>

#include "core/node/partitions.hpp"
#include "core/profiles/profile.hpp"
#include "tests/support/made_up_node.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Siblings, TheOneWithLessIsAtFault) {
  MadeUpNode node(3, {.device_id = 0x740c, .compute_units = 110});
  node.cards[0].compute_units = node.cards[1].compute_units = 104;  // each looks like an MI250
  EXPECT_THAT(verdicts(audit_siblings(node.read())), ElementsAre(fails(0), fails(1)));
  MadeUpNode two(2, kMi210);
  two.cards[1].gib = 48;
  EXPECT_THAT(verdicts(audit_siblings(two.read())), ElementsAre(fails(1)));
}

TEST(Siblings, OtherModelsAreNotCompared) {
  MadeUpNode node(2, {0x687f, 90000, 64});
  node.cards[1].compute_units = 56;
  node.write(0, "revision", "0xc1");
  node.write(1, "revision", "0xc3");
  const Audit audit = audit_siblings(node.read());
  EXPECT_THAT(verdicts(audit), IsEmpty());
  EXPECT_THAT(audit.judged, IsEmpty());
}

TEST(Siblings, AnOddPartitionModeIsOneFlaw) {
  MadeUpNode node(3, kMi300x);
  node.cards[1] = kMi300xInCpx;
  const Audit audit = audit_siblings(node.read());
  ASSERT_THAT(verdicts(audit), ElementsAre(fails(1)));
  EXPECT_EQ(audit.flaws[0].message,
            "GPU 1 has compute partition mode CPX, where 2 of its like have SPX");
}

TEST(Firmware, TheMinorityIsOddAndATieBlamesNobody) {
  MadeUpNode node(4, kMi210);
  EXPECT_THAT(verdicts(audit_firmware(node.read())), IsEmpty());
  node.write(2, "fw_version/smc_fw_version", "0x00443e00");
  node.write(0, "vbios_version", "113-D67301-059");
  EXPECT_THAT(verdicts(audit_firmware(node.read())), ElementsAre(warns(2), warns(0)));
  node.write(1, "vbios_version", "113-D67301-059");
  EXPECT_THAT(verdicts(audit_firmware(node.read())), ElementsAre(warns(2), "warn node"));
}

TEST(Partitions, AreNumberedAndCountedAsPartsOfPackages) {
  MadeUpNode node(2, kMi300xInCpx);
  const Inventory seen = node.read();
  const Gpu& gpu = seen.find("11");
  EXPECT_EQ(gpu.pci, node.pci(1, 3));
  EXPECT_EQ(gpu.partition, 3);
  EXPECT_EQ(gpu.package, node.pci(1));
  EXPECT_EQ(NodeName::parse("2xmi300x", built_in_profiles()).mismatch(seen.gpus), std::nullopt);
  EXPECT_THAT(verdicts(audit_partitions(seen)), IsEmpty());
}

TEST(Partitions, ALostOneKeepsItsNumber) {
  MadeUpNode node(2, kMi300xInCpx);
  node.lose(0, 0);
  const Inventory seen = node.read();
  EXPECT_THAT(verdicts(audit_partitions(seen)), ElementsAre(fails(0)));
  EXPECT_EQ(seen.absent.size(), 1);
  EXPECT_EQ(seen.find("8").pci, node.pci(1));
}

TEST(Partitions, ALostDeviceKeepsTheNumbersOfAll) {
  MadeUpNode node(2, kMi300xInCpx);
  for (int partition = 0; partition < 8; ++partition) node.lose(0, partition);
  const Inventory seen = node.read();
  ASSERT_EQ(seen.absent.size(), 1);
  EXPECT_EQ(seen.absent[0].finding_kind().name, "missing-gpu");
  EXPECT_TRUE(seen.is_lost("7"));
  EXPECT_EQ(seen.gpus.front().index, 8);
}

TEST(Partitions, AJobThatHasOneMissesNone) {
  MadeUpNode node(2, kMi300xInCpx);
  for (int index = 0; index < 16; ++index) {
    if (index != 13) node.hide(index / 8, index % 8);
  }
  const Inventory seen = node.read();
  EXPECT_EQ(seen.gpus.at(0).index, 13);
  EXPECT_THAT(seen.absent, testing::Each(testing::Field(&AbsentGpu::withheld, true)));
}

TEST(Partitions, AreSelectedByRankSinceTheyShareAnId) {
  MadeUpNode node(2, kMi300x);
  node.cards[0] = kMi300xInCpx;
  node.hide(0, 1);
  const Inventory seen = node.read();
  EXPECT_EQ(seen.rocr_mask({seen.find("3"), seen.find("8")}), "3,GPU-00000000000000a1");
}

TEST(Partitions, AreFoundInARuntimeThatHidesTheirFunction) {
  const std::vector<Gpu> exposed = {
      {.pci = "0000:05:00.2"}, {.pci = "0000:15:00.0"}, {.pci = "0000:05:00.0"}};
  const std::vector<std::string> hidden = {"0000:05:00.0", "0000:15:00.0", "0000:05:00.0"};
  const std::vector<std::string> shown = {"0000:05:00.2", "0000:15:00.0", "0000:05:00.0"};
  for (const int device : {0, 1, 2}) {
    EXPECT_EQ(find_in_runtime(exposed[device], hidden, exposed), device);
    EXPECT_EQ(find_in_runtime(exposed[device], shown, exposed), device);
  }
  EXPECT_EQ(find_in_runtime(exposed[0], {"0000:05:00.0"}, exposed), std::nullopt);
}

TEST(Identity, AGuestMayHaveAnyShareOfAGpu) {
  MadeUpNode node(1, {0x74b5, 90402, 38, 1, 1, "CPX", 20});
  const Inventory seen = node.read();
  EXPECT_TRUE(seen.gpus.at(0).virtual_function);
  EXPECT_EQ(seen.gpus.at(0).sku, "mi300x");
  EXPECT_THAT(seen.absent, IsEmpty());
  const Gpu mi210 = MadeUpNode(1, {.device_id = 0x7410, .gib = 32}).read().gpus.at(0);
  EXPECT_THAT(differences(mi210, *identify(mi210, built_in_profiles())), IsEmpty());
}

TEST(Identity, AnUnknownGpuIsMissedWhereItsLikeAreThere) {
  MadeUpNode node(3, {0x74ff, 90402, 20, 1, 4, "CPX"});
  node.lose(1, 3);
  for (int partition = 0; partition < 4; ++partition) node.lose(2, partition);
  const Inventory seen = node.read();
  EXPECT_TRUE(seen.gpus.at(0).derived_profile);
  ASSERT_EQ(seen.absent.size(), 2);
  EXPECT_EQ(seen.absent[0].finding_kind().name, "missing-partition");
  EXPECT_EQ(seen.absent[1].finding_kind().name, "missing-gpu");
}

TEST(Identity, ADerivedProfileGivesAPartitionItsShare) {
  Gpu gpu{.gfx = "gfx942",
          .compute_units = 40,
          .xcds = 2,
          .memory_clock_mhz = 1300,
          .memory_bus_bits = 8192};
  EXPECT_DOUBLE_EQ(*derived_profile(gpu).bandwidth_gbs, 5324.8);
  gpu.compute_partition = "DPX";
  EXPECT_EQ(derived_profile(gpu).share_of(gpu), 0.5);
  EXPECT_FALSE(derived_profile({.gfx = "gfx90a"}).bandwidth_gbs);
}

}  // namespace
}  // namespace gpuqual::test
