// What the checks of unified memory read about the host: its free memory, and its link to a GPU.
#include "core/node/host_memory.hpp"

#include <gtest/gtest.h>

#include "core/node/kfd_topology.hpp"
#include "core/node/partitions.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual {
namespace {

class HostFiles : public testing::Test {
 protected:
  void put(const std::string& file, const std::string& text) const { root_.write(file, text); }

  void put_meminfo() const { put("proc/meminfo", "MemFree:  10 kB\nMemAvailable:    1000 kB"); }

  // The GPU's first link leads to another GPU.
  HostLink link_of_gpu_with(const std::string& host_link) const {
    put("0/properties", "cpu_cores_count 64\nsimd_count 0");
    put("1/properties", "cpu_cores_count 0\nsimd_count 416\nlocation_id 768");
    put("2/properties", "cpu_cores_count 0\nsimd_count 416\nlocation_id 1024");
    put("1/io_links/0/properties", "type 11\nnode_to 2\nflags 1");
    put("1/io_links/1/properties", host_link);
    return read_kfd_topology(root_.path()).gpus.at(0).host_link;
  }

  test::Scratch root_;
};

TEST_F(HostFiles, NoMemoryIsAvailableUnlessTheKernelSaysSo) {
  EXPECT_EQ(available_host_bytes(root_.path()), 0);
  put_meminfo();
  EXPECT_EQ(available_host_bytes(root_.path()), 1'024'000);
}

TEST_F(HostFiles, TheTightestEnclosingCgroupCounts) {
  put_meminfo();
  put("proc/self/cgroup", "0::/slurm/job:7/step");
  put("sys/fs/cgroup/slurm/job:7/step/memory.max", "max");
  put("sys/fs/cgroup/slurm/job:7/memory.max", "9000");
  put("sys/fs/cgroup/slurm/job:7/memory.current", "2000");
  EXPECT_EQ(available_host_bytes(root_.path()), 7000);
  put("sys/fs/cgroup/slurm/job:7/memory.high", "1500");
  EXPECT_EQ(available_host_bytes(root_.path()), 0);
}

TEST_F(HostFiles, AContainerSeesItsVersion1CgroupAtTheRoot) {
  put_meminfo();
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000");
  EXPECT_EQ(available_host_bytes(root_.path()), 4000);
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 100\ntotal_inactive_file 600");
  EXPECT_EQ(available_host_bytes(root_.path()), 4600);
}

TEST_F(HostFiles, AnApuLeavesHalfOfItsOwnNumaNode) {
  put_meminfo();
  put("sys/devices/system/node/node0/meminfo", "Node 0 MemFree:   60 kB");
  put("sys/devices/system/node/node1/meminfo",
      "Node 1 MemTotal: 250 kB\nNode 1 MemFree:  200 kB\nNode 1 Inactive(file):  40 kB");
  Gpu apu{.numa_node = 1, .sku_facts = SkuFacts{.xcds = 6, .shares_host_memory = true}};
  const auto kib_alone = [&] { return share_of_host_bytes(apu, {apu}, root_.path()) / 1024; };
  EXPECT_EQ(kib_alone(), 120);
  EXPECT_EQ(share_of_host_bytes(apu, {apu, apu}, root_.path()) / 1024, 60);
  apu.compute_partition = "CPX";
  EXPECT_EQ(kib_alone(), 20);
  apu.numa_node = -1;
  EXPECT_EQ(kib_alone(), 5);
  std::filesystem::remove_all(root_ / "sys");
  EXPECT_EQ(kib_alone(), 500);
}

TEST_F(HostFiles, PartitionsThatAreOfferedAllOfAPoolTakeTheirShare) {
  const Gpu gpu{.pci = "0000:05:00.3",
                .memory_bytes = 96,
                .partition = 3,
                .compute_partition = "CPX",
                .memory_partition = "NPS2",
                .sku_facts = SkuFacts{.xcds = 8}};
  for (const auto& [mode, bytes] : {std::pair{"CAPPING\n", 96}, {"ALL\n", 24}}) {
    put("sys/bus/pci/devices/0000:05:00.0/compute_partition_mem_alloc_mode", mode);
    EXPECT_EQ(own_memory_bytes(gpu, root_.path()), bytes);
  }
}

TEST_F(HostFiles, TheHostLinkIsTheOneThatEndsAtACpu) {
  EXPECT_EQ(link_of_gpu_with("type 2\nnode_to 0\nflags 1"), (HostLink{.has_atomics = true}));
  EXPECT_EQ(link_of_gpu_with("type 2\nnode_to 0\nflags 13"), HostLink{});
  EXPECT_EQ(link_of_gpu_with("type 11\nnode_to 0\nflags 1"), (HostLink{true, true}));
  EXPECT_EQ(link_of_gpu_with(""), HostLink{});
}

}  // namespace
}  // namespace gpuqual
