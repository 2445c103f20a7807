// Reading a node from sysfs, and knowing its SKUs.
#include "core/model/inventory.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/judge/limits.hpp"
#include "core/node/amd_inventory.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/profiles/architecture.hpp"
#include "core/profiles/profile.hpp"
#include "tests/support/field_data.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

constexpr uint64_t kBytesInGib = uint64_t{1} << 30;

class FakeSysfs : public testing::Test {
 protected:
  FakeSysfs() {
    root_.write("dev/kfd", "");
    root_.write(kNodes + "0/properties", "cpu_cores_count 64\nsimd_count 0\n");
  }

  void add_to_bus(int bus, int device_id, const std::string& driver) {
    const std::string folder = fmt::format("sys/bus/pci/devices/0000:{:02x}:00.0/", bus);
    root_.write(folder + "vendor", "0x1002\n");
    root_.write(folder + "device", fmt::format("{:#06x}\n", device_id));
    if (!driver.empty())
      std::filesystem::create_symlink("../" + driver, root_ / (folder + "driver"));
  }

  void add_mi250_die(int bus) {
    add_to_bus(bus, 0x740c, "amdgpu");
    root_.write(fmt::format("dev/dri/renderD{}", 128 + ++nodes_), "");
    root_.write(
        fmt::format("{}{}/properties", kNodes, nodes_),
        fmt::format("simd_count 416\nsimd_per_cu 4\ngfx_target_version 90010\ndevice_id 29708\n"
                    "location_id {}\ndrm_render_minor {}\nunique_id 18446744073709551615\n",
                    bus << 8, 128 + nodes_));
  }

  Inventory read() const { return read_amd_inventory(built_in_profiles(), root_.path()); }

  inline static const std::string kNodes = "sys/class/kfd/kfd/topology/nodes/";
  Scratch root_;
  int nodes_ = 0;
};

TEST_F(FakeSysfs, NumbersInPciOrderAndPairsDies) {
  for (const int bus : {0xce, 0xc1, 0xc9, 0xc6}) add_mi250_die(bus);
  const Inventory node = read();
  ASSERT_EQ(node.gpus.size(), 4);
  EXPECT_EQ(node.gpus[1].pci, "0000:c6:00.0");
  EXPECT_EQ(node.gpus[1].package, "0000:c1:00.0");
  EXPECT_EQ(node.gpus[2].package, "0000:c9:00.0");
  EXPECT_EQ(node.gpus[0].unique_id, "ffffffffffffffff");
  EXPECT_EQ(node.find("C9:00.0").index, 2);
  EXPECT_THROW(node.find("4"), std::invalid_argument);
  EXPECT_EQ(NodeName::parse("2xMI250", built_in_profiles()).mismatch(node.gpus), std::nullopt);
  EXPECT_EQ(NodeName::parse("2xmi250x", built_in_profiles()).mismatch(node.gpus),
            "expected 2xmi250x, found 2xmi250");
  EXPECT_EQ(NodeName::parse("4xmi250", built_in_profiles()).mismatch(node.gpus),
            "expected 4xmi250, found 2xmi250");
}

TEST_F(FakeSysfs, TellsALostGpuFromOneThatIsWithheld) {
  add_to_bus(0x01, 0x740c, "");
  add_to_bus(0x02, 0x740c, "vfio-pci");
  add_to_bus(0x03, 0x515e, "radeon");
  add_to_bus(0x04, 0x740c, "amdgpu");
  std::filesystem::create_directory(root_ / (kNodes + "9"));  // as a device cgroup leaves it
  add_mi250_die(0x05);
  const Inventory node = read();
  ASSERT_EQ(node.absent.size(), 3);
  EXPECT_FALSE(node.absent[0].withheld);
  EXPECT_TRUE(node.absent[1].withheld);
  EXPECT_TRUE(node.absent[2].withheld);
  EXPECT_EQ(node.gpus.at(0).index, 3);
}

class FieldNodes : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_FIELD_DATA(); }
  static std::vector<KfdGpu> read(const char* machine) {
    return read_kfd_topology(field_data() / "nodes" / machine / "nodes").gpus;
  }
};

TEST_F(FieldNodes, EightMi210) {
  const auto gpus = read("mi210-8gpu-kfd");
  ASSERT_EQ(gpus.size(), 8);
  EXPECT_EQ(gpus.front().gpu.pci, "0000:03:00.0");
  EXPECT_EQ(gpus.back().gpu.pci, "0000:e3:00.0");
  EXPECT_EQ(gpus.front().gpu.gfx, "gfx90a");
  EXPECT_EQ(identify(gpus.front().gpu, built_in_profiles())->sku, "mi210");
}

TEST_F(FieldNodes, Mi25OnAnOldDriver) {
  Gpu gpu = read("mi25-kfd").at(0).gpu;
  gpu.gfx = "gfx900";
  EXPECT_EQ(identify(gpu, built_in_profiles())->sku, "mi25");
  EXPECT_THAT(differences(gpu, *identify(gpu, built_in_profiles())), testing::IsEmpty());
}

TEST_F(FieldNodes, PartitionedMi300xWithOneMissing) {
  std::vector<Gpu> gpus;
  for (KfdGpu& listed : read("mi300x-cpx-kfd")) {
    apply_profile(listed.gpu, built_in_profiles());
    EXPECT_THAT(differences(listed.gpu, *identify(listed.gpu, built_in_profiles())),
                testing::IsEmpty());
    gpus.push_back(listed.gpu);
  }
  EXPECT_EQ(NodeName::parse("8xmi300x", built_in_profiles()).mismatch(gpus),
            "expected 8xmi300x, found 7.875xmi300x");
}

TEST(Profiles, SharedIdsAreToldApart) {
  const auto sku = [](int device_id, int compute_units) {
    return identify(Gpu{.compute_units = compute_units, .device_id = device_id},
                    built_in_profiles())
        ->sku;
  };
  EXPECT_EQ(sku(0x740c, 104), "mi250");
  EXPECT_EQ(sku(0x740c, 110), "mi250x");
  EXPECT_EQ(sku(0x687f, 56), "vega56");
  EXPECT_EQ(sku(0x66a1, 64), "mi60");
  EXPECT_EQ(identify(Gpu{.device_id = 0x6860, .revision = 3}, built_in_profiles()), nullptr);
}

TEST(Profiles, NameEachDifference) {
  const Gpu gpu{
      .gfx = "gfx90a", .compute_units = 103, .device_id = 0x740f, .memory_bytes = 48 * kBytesInGib};
  EXPECT_THAT(differences(gpu, *identify(gpu, built_in_profiles())),
              testing::ElementsAre("103 CUs, not 104", "48.0 GiB of memory, not 64"));
}

TEST(Profiles, BadNodeNames) {
  for (const char* text : {"", "0xmi210", "2x", "x", "-1xmi210", "mi999", "2mi210"}) {
    EXPECT_THROW(NodeName::parse(text, built_in_profiles()), std::invalid_argument) << text;
  }
}

TEST(Limits, PublishedFloorsHoldForAWholeGpuAndDerivedOnesOtherwise) {
  Gpu gpu{
      .gfx = "gfx942", .compute_units = 304, .xcds = 8, .device_id = 0x74a1, .max_clock_mhz = 2100};
  EXPECT_DOUBLE_EQ(stream_limit(gpu, profile_of(gpu, built_in_profiles()), "triad")->warn_below,
                   3885.301);
  EXPECT_NEAR(*peak_vector_tflops(gpu, Precision::kFp32), 163.4, 0.1);
  gpu.xcds = 1;
  EXPECT_DOUBLE_EQ(stream_limit(gpu, profile_of(gpu, built_in_profiles()), "triad")->fail_below,
                   5324.8 / 8 / 2);
  EXPECT_FALSE(stream_limit(Gpu(), profile_of(Gpu(), built_in_profiles()), "triad"));
}

TEST(XnackSupport, OlderGpusNeedABootParameter) {
  const Inventory retrying{.amdgpu_parameters = {{"noretry", "0"}}};
  EXPECT_THAT(*why_no_xnack(Gpu{.gfx = "gfx908"}, {}), HasSubstr("amdgpu.noretry=0"));
  EXPECT_EQ(why_no_xnack(Gpu{.gfx = "gfx908"}, retrying), std::nullopt);
  EXPECT_EQ(why_no_xnack(Gpu{.gfx = "gfx90a"}, {}), std::nullopt);
  EXPECT_EQ(why_no_xnack(Gpu{.gfx = "gfx942"}, {}), std::nullopt);
}

}  // namespace
}  // namespace gpuqual::test
