// A node's links as sysfs gives them, their limits, and who answers for a faulty one.
#include <gmock/gmock.h>

#include "core/judge/link_limits.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/node/numa.hpp"
#include "core/node/pcie.hpp"
#include "fixtures/links/link_blame.hpp"
#include "tests/support/field_data.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::vector<int> suspects_of(const std::vector<LinkFault>& faults) {
  std::vector<int> gpus;
  for (const Suspect& suspect : find_suspects(faults)) gpus.push_back(suspect.gpu);
  return gpus;
}

TEST(LinkBlame, OneLinkNamesBothEndsHoweverManyOfItsFiguresAreBad) {
  EXPECT_THAT(suspects_of({}), ElementsAre());
  EXPECT_THAT(suspects_of({{1, 3}, {3, 1}, {1, 3}}), ElementsAre(1, 3));
}

TEST(LinkBlame, ALinkThatIsFaultyOneWayNamesItsSender) {
  const auto one_way = [](int from, int to) {
    return LinkFault{.from = from, .to = to, .one_way = true};
  };
  EXPECT_THAT(suspects_of({one_way(3, 1)}), ElementsAre(3));
  EXPECT_THAT(suspects_of({one_way(3, 1), one_way(1, 3)}), ElementsAre(1, 3));
  EXPECT_THAT(suspects_of({one_way(3, 1), one_way(2, 1)}), ElementsAre(1));
}

TEST(LinkBlame, ASlowLinkToTheHostTellsWhichEndItIs) {
  EXPECT_THAT(suspects_of({{0, 1}, {1, kTheHost}}), ElementsAre(1));
  EXPECT_THAT(suspects_of({{0, 1}, {0, kTheHost}, {1, kTheHost}}), ElementsAre(0, 1));
  EXPECT_THAT(suspects_of({{0, 1}, {1, 2}, {1, 3}, {0, kTheHost}}), ElementsAre(1));
}

TEST(LinkBlame, TheCommonEndAnswersAlone) {
  EXPECT_THAT(suspects_of({{0, 2}, {2, 1}, {3, 2}}), ElementsAre(2));
  EXPECT_THAT(suspects_of({{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}}), ElementsAre(0, 1));
  EXPECT_THAT(suspects_of({{0, 1}, {0, 2}, {0, 3}, {2, 3}}), ElementsAre(0, 2, 3));
}

TEST(LinkBlame, ASuspectFailsOnlyIfOneOfItsLinksDoes) {
  const auto suspects =
      find_suspects({{0, 1, "mild", false}, {0, 2, "grave", true}, {4, 5, "mild", false}});
  ASSERT_EQ(suspects.size(), 3);
  EXPECT_TRUE(suspects[0].fails);
  EXPECT_THAT(suspects[0].message, HasSubstr("2 faulty links: grave, mild"));
  EXPECT_FALSE(suspects[1].fails);
}

TEST(PciePath, IsThatOfTheLeastCapablePort) {
  const Scratch root;
  const Gpu partition{.pci = "0000:03:00.2", .pcie_gbs = 8};
  EXPECT_EQ(pcie_path_gbs(partition, root.path()), 8);

  std::string port = "sys/devices/pci0000:00";
  for (const auto& [address, speed, width] : {std::tuple{"0000:00:01.1", "16.0 GT/s PCIe", "16"},
                                              {"0000:01:00.0", "32 GT/s", "8"},
                                              {"0000:02:00.0", "Unknown", "0"},
                                              {"0000:03:00.0", "32.0 GT/s PCIe", "16"}}) {
    port += std::string("/") + address;
    root.write(port + "/max_link_speed", speed);
    root.write(port + "/max_link_width", width);
  }
  std::filesystem::create_directories(root / "sys/bus/pci/devices");
  std::filesystem::create_symlink(root / port, root / "sys/bus/pci/devices/0000:03:00.0");
  EXPECT_EQ(pcie_path_gbs(partition, root.path()), 16);

  root.write(port + "/numa_node", "-1\n");
  EXPECT_EQ(numa_node_of("0000:03:00.0", root.path()), -1);
  root.write(port + "/numa_node", "3\n");
  EXPECT_EQ(numa_node_of("0000:03:00.0", root.path()), 3);
}

TEST(PciePath, PartitionsShareLinksAndDiesDoNot) {
  const Gpu first{.pci = "0000:03:00.0", .package = "0000:03:00.0"};
  EXPECT_TRUE(share_links(first, {.pci = "0000:03:00.7", .package = first.pci}));
  EXPECT_FALSE(share_links(first, {.pci = "0000:06:00.0", .package = first.pci}));
}

std::vector<int> cpus_in(const cpu_set_t& set) {
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> allowed_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return cpus_in(allowed);
}

TEST(Numa, ReadsCpuLists) {
  EXPECT_THAT(cpus_in(parse_cpu_list("0-2,8,x,5-\n")), ElementsAre(0, 1, 2, 8));
  EXPECT_THAT(cpus_in(parse_cpu_list("1023-99999999999")), ElementsAre(1023));
}

TEST(Numa, KeepsToTheAllowedCpusAndGivesThemBack) {
  const std::vector<int> before = allowed_cpus();
  const Scratch root;
  root.write("sys/devices/system/node/node0/cpulist", std::to_string(before.back()) + ",1023");
  root.write("sys/devices/system/node/node900/cpulist", "1023");
  {
    const OnNumaNode near(0, root.path());
    EXPECT_THAT(allowed_cpus(), ElementsAre(before.back()));
  }
  const OnNumaNode out_of_reach(900, root.path());
  EXPECT_EQ(allowed_cpus(), before);
  EXPECT_TRUE(out_of_reach.obstacle());
}

const Gpu kOtherGpu{.pci = "0000:23:00.0", .numa_node = 0, .pcie_gbs = 32};

Gpu mi250_with(std::map<std::string, double> xgmi_gbs) {
  return {.gfx = "gfx90a",
          .compute_units = 104,
          .device_id = 0x740c,
          .numa_node = 0,
          .pcie_gbs = 32,
          .xgmi_gbs = std::move(xgmi_gbs)};
}

Profile built_in_profile(const Gpu& gpu) { return profile_of(gpu, built_in_profiles()); }

std::optional<Limit> host_limit(const Gpu& gpu) {
  return host_link_limit(gpu, built_in_profile(gpu));
}

double peer_floor(const Gpu& from, Mover mover = Mover::kKernel, Ways ways = Ways::kOne) {
  return peer_link_limit(from, built_in_profile(from), kOtherGpu, mover, ways).value().fail_below;
}

TEST(LinkLimits, PublishedFloorsHoldOnlyForKernelsOnADirectLink) {
  const Gpu one_link = mi250_with({{kOtherGpu.pci, 50}});
  EXPECT_DOUBLE_EQ(peer_floor(one_link), 0.9 * 30);
  EXPECT_DOUBLE_EQ(peer_floor(one_link, Mover::kKernel, Ways::kBoth), 0.9 * 55);
  EXPECT_EQ(peer_floor(one_link, Mover::kCopyEngine), 16);
  EXPECT_DOUBLE_EQ(peer_floor(mi250_with({{kOtherGpu.pci, 200}})), 0.7 * 148);
  EXPECT_EQ(peer_floor(mi250_with({{kOtherGpu.pci, 200}}), Mover::kCopyEngine), 16);
  EXPECT_EQ(peer_floor(mi250_with({{kOtherGpu.pci, 0}})), 8);
}

TEST(LinkLimits, PcieBetweenCpusOnlyWarns) {
  Gpu gpu = mi250_with({});
  EXPECT_EQ(peer_floor(gpu), 8);
  EXPECT_FALSE(all_to_all_limit(gpu, built_in_profile(gpu), {kOtherGpu}, Mover::kKernel));
  gpu.numa_node = 1;
  EXPECT_EQ(peer_floor(gpu), 0);
}

TEST(LinkLimits, TheHostLinkIsPcieFabricSharedMemoryOrNone) {
  EXPECT_EQ(host_limit({.gfx = "gfx942", .pcie_gbs = 64}).value().fail_below, 32);
  Gpu on_fabric = mi250_with({{kHostEnd, 50}});
  on_fabric.pcie_gbs = 0;
  EXPECT_EQ(host_limit(on_fabric).value().fail_below, 16);
  const Gpu apu{.sku = "mi300a", .gfx = "gfx942", .device_id = 0x74a0, .pcie_gbs = 64};
  EXPECT_NEAR(host_limit(apu).value().warn_below, 35, 0.1);
  EXPECT_FALSE(host_limit({.gfx = "gfx900"}));
}

TEST(FieldLinks, EightMi210AreTwoHivesOfFour) {
  SKIP_WITHOUT_FIELD_DATA();
  const auto gpus = read_kfd_topology(field_data() / "nodes/mi210-8gpu-kfd/nodes").gpus;
  const Gpu& first = gpus.at(0).gpu;
  EXPECT_EQ(first.pcie_gbs, 32);
  EXPECT_THAT(first.xgmi_gbs, ElementsAre(Pair(gpus[1].gpu.pci, 50), Pair(gpus[2].gpu.pci, 50),
                                          Pair(gpus[3].gpu.pci, 50)));
}

}  // namespace
}  // namespace gpuqual::test
