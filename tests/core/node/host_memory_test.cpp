// What the checks of unified memory read about the host: its free memory, and its link to a GPU.
#include "core/node/host_memory.hpp"

#include <gtest/gtest.h>

#include "core/node/kfd_topology.hpp"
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

TEST_F(HostFiles, TheHostLinkIsTheOneThatEndsAtACpu) {
  EXPECT_EQ(link_of_gpu_with("type 2\nnode_to 0\nflags 1"), (HostLink{.has_atomics = true}));
  EXPECT_EQ(link_of_gpu_with("type 2\nnode_to 0\nflags 13"), HostLink{});
  EXPECT_EQ(link_of_gpu_with("type 11\nnode_to 0\nflags 1"), (HostLink{true, true}));
  EXPECT_EQ(link_of_gpu_with(""), HostLink{});
}

}  // namespace
}  // namespace gpuqual
