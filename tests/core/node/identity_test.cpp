// Serials, slots and the host's facts, from files as real machines have them.
#include "core/node/identity.hpp"

#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

class CardIdentity : public testing::Test {
 protected:
  CardIdentity() {
    root_.write(device_ + "unique_id", "00ab12cd34ef5678\n");
    root_.write("sys/bus/pci/slots/7/address", "0000:01:00\n");
    root_.write("sys/bus/pci/slots/8/address", "0000:41:00\n");
    std::filesystem::create_directories(root_ / "sys/bus/pci/devices");
    std::filesystem::create_symlink(root_ / device_, root_ / "sys/bus/pci/devices/0000:03:00.0");
  }

  Gpu read_card(int xcds = 1) const {
    Gpu gpu{.pci = "0000:03:00.0", .xcds = xcds};
    read_card_identity(gpu, root_.path());
    return gpu;
  }

  const Scratch root_;
  const std::string device_ =
      "sys/devices/pci0000:00/0000:00:01.1/0000:01:00.0/0000:02:00.0/0000:03:00.0/";
};

TEST_F(CardIdentity, ComesFromTheLabelAndTheSlotAboveTheCardsSwitch) {
  root_.write(device_ + "serial_number", "692251001124 \n");
  root_.write(device_ + "product_number", "102-D67301-00\n");
  root_.write(device_ + "xgmi_physical_id", "3\n");
  EXPECT_EQ(read_card().serial, "692251001124");
  EXPECT_EQ(read_card().part_number, "102-D67301-00");
  EXPECT_EQ(read_card().slot, "PCIe 7");
  EXPECT_EQ(read_card(8).slot, "OAM 3");
}

TEST_F(CardIdentity, HasNoSerialThatIsAFillerOrTheChipsId) {
  EXPECT_FALSE(read_card().serial);
  for (const char* text : {"\n", "0\n", "N/A\n", "\xff\xff\xff\n", "ab12cd34ef5678\n"}) {
    root_.write(device_ + "serial_number", text);
    EXPECT_FALSE(read_card().serial) << text;
  }
}

TEST_F(CardIdentity, TheHostsFactsAreThoseThatItShows) {
  EXPECT_FALSE(read_host_facts(root_.path()).memory_bytes);
  root_.write("sys/class/dmi/id/sys_vendor", "Maker\n");
  root_.write("sys/class/dmi/id/product_name", "Box 8\n");
  root_.write("sys/class/dmi/id/product_serial", "To Be Filled By O.E.M.\n");
  root_.write("proc/cpuinfo", "processor\t: 0\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9654\n");
  root_.write("proc/meminfo", "MemTotal:       1048576 kB\n");
  root_.write("sys/devices/system/cpu/online", "0-3,8\n");
  root_.write("etc/os-release", "NAME=Ubuntu\nPRETTY_NAME=\"Ubuntu 22.04.4 LTS\"\n");
  root_.write("sys/class/infiniband/mlx5_0/device/vendor", "");
  root_.write("sys/class/infiniband/mlx5_1/device/physfn", "");
  root_.write("sys/class/infiniband/rxe0/node_type", "");
  const HostFacts host = read_host_facts(root_.path());
  EXPECT_EQ(host.model, "Maker Box 8");
  EXPECT_FALSE(host.serial);
  EXPECT_EQ(host.cpu, "AMD EPYC 9654");
  EXPECT_EQ(host.cpu_threads, 5);
  EXPECT_EQ(host.memory_bytes, 1U << 30);
  EXPECT_EQ(host.os, "Ubuntu 22.04.4 LTS");
  EXPECT_EQ(host.nics, 1);
}

}  // namespace
}  // namespace gpuqual::test
