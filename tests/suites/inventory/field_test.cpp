// Dumps of real machines, read in place through GPUQUAL_FIELD_DATA.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/node/amd_inventory.hpp"
#include "core/node/pcie.hpp"
#include "core/profiles/profile.hpp"
#include "tests/support/field_data.hpp"
#include "tests/support/made_up_node.hpp"

namespace gpuqual::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

class RealMachine : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_FIELD_DATA();
    root_.write("dev/kfd", "");
    root_.write("dev/dri/renderD0", "");
    for (int minor = 128; minor < 192; ++minor)
      root_.write(fmt::format("dev/dri/renderD{}", minor), "");
  }

  static sysfs::Path dump(const std::string& name) { return field_data() / "nodes" / name; }

  void mount(const std::string& place, const sysfs::Path& target) const {
    create_directories((root_.path() / place).parent_path());
    create_symlink(absolute(target), root_.path() / place);
  }

  // The dump has its links as one table: node, link, and then a column for each property.
  void unfold_links(const sysfs::Path& table) const {
    const std::vector<std::string> rows = split(*read_text(table), "\n");
    const std::vector<std::string> keys = split(rows.front(), "\t");
    for (size_t row = 1; row < rows.size(); ++row) {
      const std::vector<std::string> cells = split(rows[row], "\t");
      std::string text;
      for (size_t i = 2; i < keys.size(); ++i) text += keys[i] + ' ' + cells.at(i) + '\n';
      root_.write(fmt::format("{}/{}/io_links/{}/properties", kNodes, cells[0], cells[1]), text);
    }
  }

  Inventory read() const { return read_amd_inventory(built_in_profiles(), root_.path()); }

  void expect_no_flaw(const Inventory& node) const {
    for (const Gpu& gpu : node.gpus)
      EXPECT_THAT(differences(gpu, profile_of(gpu, built_in_profiles())), IsEmpty());
    for (const Audit& audit : {audit_siblings(node), audit_firmware(node), audit_pcie_atomics(node),
                               audit_xgmi(node, built_in_profiles(), root_.path())}) {
      EXPECT_THAT(verdicts(audit), IsEmpty());
    }
  }

  inline static const std::string kNodes = "sys/class/kfd/kfd/topology/nodes";
  Scratch root_;
};

TEST_F(RealMachine, EightMi210InTwoHives) {
  mount(kNodes, dump("mi210-8gpu-kfd/nodes"));
  const Inventory node = read();
  EXPECT_EQ(NodeName::parse("8xmi210", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  std::map<std::string, std::string> buses_by_hive;
  for (const Gpu& gpu : node.gpus) {
    buses_by_hive[gpu.hive_id] += gpu.pci.substr(5, 3);
    EXPECT_THAT(gpu.xgmi_gbs,
                testing::AllOf(testing::SizeIs(3), Each(testing::Pair(testing::_, 50))));
    EXPECT_EQ(gpu.pcie_gbs, 32);
    EXPECT_EQ(gpu.host_atomics, true);
  }
  EXPECT_THAT(buses_by_hive, ElementsAre(testing::Pair(testing::_, "03:26:43:63:"),
                                         testing::Pair(testing::_, "83:a3:c3:e3:")));
  EXPECT_EQ(audit_xgmi(node, built_in_profiles(), root_.path()).judged.size(), 8);
  expect_no_flaw(node);
}

TEST_F(RealMachine, Mi25OnAnOldDriver) {
  mount(kNodes, dump("mi25-kfd/nodes"));
  const Inventory node = read();
  ASSERT_EQ(NodeName::parse("mi25", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  const Gpu& gpu = node.gpus.front();
  EXPECT_EQ(gpu.pci, "0000:19:00.0");
  EXPECT_EQ(gpu.gfx, "gfx900");
  EXPECT_EQ(gpu.host_atomics, std::nullopt);
  EXPECT_THAT(differences(gpu, profile_of(gpu, built_in_profiles())), IsEmpty());
  EXPECT_NEAR(*derived_profile(gpu).bandwidth_gbs,
              *profile_of(gpu, built_in_profiles()).bandwidth_gbs, 1);
}

// The dump has the PCI device only. KFD's part is made up from it and the card's 64 CUs.
TEST_F(RealMachine, Vega64) {
  const sysfs::Path device = dump("vega64-sysfs/device");
  mount("sys/bus/pci/devices/0000:09:00.0", device);
  root_.write(
      kNodes + "/1/properties",
      fmt::format(
          "simd_count 256\nsimd_per_cu 4\nlocation_id 2304\ndevice_id {}\nlocal_mem_size {}\n",
          *read_number(device / "device"), *read_number(device / "mem_info_vram_total")));
  const Inventory node = read();
  ASSERT_EQ(NodeName::parse("vega64", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  const Gpu& gpu = node.gpus.front();
  EXPECT_EQ(gpu.revision, 0xc1);
  EXPECT_EQ(gpu.firmware.at("vbios"), "115-D050PIL-100");
  EXPECT_EQ(gpu.bar_bytes, 8573157376);
  EXPECT_EQ(gpu.numa_node, -1);
  EXPECT_EQ(read_link_mode(device, "current"), (LinkMode{8, 16}));
  EXPECT_THAT(differences(gpu, profile_of(gpu, built_in_profiles())), IsEmpty());
  EXPECT_THAT(verdicts(audit_bars(node, root_.path())), IsEmpty());
  EXPECT_THAT(verdicts(audit_numa(node, root_.path())), IsEmpty());
}

TEST_F(RealMachine, Mi300xInSpx) {
  mount(kNodes + "/4", dump("mi300x-spx-kfd"));
  const Inventory node = read();
  ASSERT_EQ(NodeName::parse("mi300x", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  EXPECT_EQ(node.gpus.front().compute_units, 304);
  EXPECT_EQ(node.gpus.front().compute_partition, "SPX");
  EXPECT_THAT(node.absent, IsEmpty());
  expect_no_flaw(node);
}

TEST_F(RealMachine, Mi300xWith63Partitions) {
  for (const sysfs::Path& folder : list_folder(dump("mi300x-cpx-kfd/nodes"))) {
    mount(fmt::format("{}/{}/properties", kNodes, folder.filename().string()),
          folder / "properties");
  }
  unfold_links(dump("mi300x-cpx-kfd/io_links.tsv"));
  const Inventory node = read();
  ASSERT_EQ(node.gpus.size(), 63);
  EXPECT_THAT(node.gpus, Each(Field(&Gpu::compute_partition, "CPX")));
  EXPECT_THAT(node.gpus, Each(Field(&Gpu::xgmi_gbs, testing::SizeIs(7))));
  EXPECT_EQ(node.find("62").package, "0000:e5:00.0");
  const Audit audit = audit_partitions(node);
  ASSERT_THAT(verdicts(audit), ElementsAre("fail 0000:e5:00.7"));
  EXPECT_EQ(audit.flaws[0].message,
            "GPU 63 at 0000:e5:00.7 is absent from KFD: it is partition 7 of the 8 that "
            "0000:e5:00.0 has in CPX");
  EXPECT_NE(NodeName::parse("8xmi300x", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  expect_no_flaw(node);
}

}  // namespace
}  // namespace gpuqual::test
