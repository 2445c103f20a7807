// A GPU's sysfs folder as plain files, which accept any write.
#pragma once

#include "core/node/power/lease.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {

struct FakeDevice {
  static constexpr const char* kPci = "0000:03:00.0";
  static constexpr const char* kLevel = "power_dpm_force_performance_level";
  static constexpr const char* kCap = "hwmon/hwmon4/power1_cap";

  // An idle MI210.
  FakeDevice() {
    write(kLevel, "auto\n");
    write(kCap, "300000000\n");
    write("pp_dpm_sclk", "0: 500Mhz \n1: 800Mhz *\n2: 1700Mhz \n");
    write("pp_od_clk_voltage", "");
    boot("first");
  }

  std::string path(const std::string& file) const {
    return sysfs::pci_device(kPci, root.path()) / file;
  }
  void write(const std::string& file, const std::string& text) const {
    root.write(path(file), text);
  }
  std::string read(const std::string& file) const { return root.read(path(file)); }
  void boot(const std::string& id) const { root.write("proc/sys/kernel/random/boot_id", id); }

  Scratch root;
  Gpu gpu{.pci = kPci, .gfx = "gfx90a", .package = kPci};
  PowerPaths paths{root.path() / "state", root.path()};
};

}  // namespace gpuqual::test
