// The node's files, as shell tools see them.
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/emulator/launch.hpp"
#include "tests/support/field_data.hpp"

namespace gpuqual::vnode {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Sysfs, LooksLikeTheRealThing) {
  EXPECT_EQ(run_on("2xmi210", R"(cat vendor device class ../current_link_speed
                                 realpath /sys/class/drm/card1/device; basename $(readlink driver)
                                 stat -c '%F %t:%T' /dev//dri/./renderD129; stat -c %a pp_dpm_sclk
                                 cat /sys/module/amdgpu/parameters/noretry)")
                .output,
            "0x1002\n0x740f\n0x038000\n16.0 GT/s PCIe\n"
            "/sys/devices/pci0000:00/0000:00:01.1/0000:01:00.0/0000:02:00.0/0000:03:00.0\n"
            "amdgpu\ncharacter special file e2:81\n644\n-1\n");
}

TEST(Sysfs, NoSpellingOfAPathReachesTheHostsFile) {
  for (const char* script :
       {"cd /proc; cat cmdline", "cd /; cat ./proc/cmdline", "cat /sys/../proc/sys/../cmdline",
        "uniq /proc/cmdline", "cd $GPUQUAL_STATE_DIR; ln -s /proc host; cat host/cmdline",
        "find /proc -maxdepth 1 -name cmdline -execdir cat {} + 2>/dev/null"}) {
    EXPECT_EQ(run_on("mi25", script).output, "BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro iommu=pt\n")
        << script;
  }
  EXPECT_EQ(run_on("mi25", "cd /dev; test -c kfd && cd ../sys && ls class/drm").output,
            "card0\nrenderD128\n");
}

TEST(Sysfs, SomeGpusReachTheHostOverXgmi) {
  const std::string script = R"(cd /sys/class/kfd/kfd/topology/nodes
      grep -hE '^(type|weight|max_bandwidth|flags|hive_id)' 1/io_links/0/properties [01]/properties |
        cut -d' ' -f2 | xargs)";
  EXPECT_EQ(run_on("mi300a", script).output, "11 13 819200 1 512 512\n");
  EXPECT_THAT(run_on("mi250x", script).output, testing::StartsWith("11 15 50000 1 "));
  EXPECT_THAT(run_on("mi250", script).output, testing::StartsWith("2 20 32000 1 0 "));
}

TEST(Sysfs, HasTheTopologyOfARealMi210) {
  SKIP_WITHOUT_FIELD_DATA();
  const Outcome outcome = run_on("8xmi210", R"(
      facts() { grep -vE '^(caches_count|p2p_links_count|hive_id|unique_id) ' "$1/properties"; }
      facts /sys/class/kfd/kfd/topology/nodes/1 >"$GPUQUAL_STATE_DIR/ours"
      # The virtual GPU does not claim firmware for the debugger, which is bit 29.
      facts "$GPUQUAL_FIELD_DATA/nodes/mi210-8gpu-kfd/nodes/2" |
        sed 's/^capability 746037888/capability 209166976/' | diff - "$GPUQUAL_STATE_DIR/ours")");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Sysfs, WritesActOnTheGpuForAllProcesses) {
  EXPECT_EQ(run_on("mi210", R"(cat pp_dpm_sclk
                               sh -c 'echo manual >power_dpm_force_performance_level'
                               echo 's 1 1200' >pp_od_clk_voltage; /bin/echo c >pp_od_clk_voltage
                               echo 1 | tee pp_dpm_sclk >/dev/null
                               cat power_dpm_force_performance_level; head -3 pp_od_clk_voltage)")
                .output,
            "0: 500Mhz \n1: 800Mhz *\n2: 1700Mhz \nmanual\nGFXCLK:\n0: 500Mhz \n1: 1700Mhz *\n");
}

TEST(Sysfs, WritesFailWithTheDriversErrno) {
  EXPECT_THAT(run_on("mi300x", "echo low >power_dpm_force_performance_level").output,
              HasSubstr("Invalid argument"));
  EXPECT_THAT(run_on("mi250", "echo 200000000 >/sys/class/hwmon/hwmon0/power1_cap").output,
              HasSubstr("Invalid argument"));
  EXPECT_EQ(run_on("mi250", "echo 200000000 >/sys/class/hwmon/hwmon1/power1_cap").status, 0);
  for (const std::string file : {"/sys/class/drm/card0/device/vendor", "gpu_busy_percent"}) {
    EXPECT_THAT(run_on("mi25", "echo 1 >" + file).output, HasSubstr("Permission denied"));
  }
}

TEST(Sysfs, ACapOfZeroIsTheDefaultOnVegaAndIgnoredLater) {
  const std::string script = R"(cd hwmon/*; echo 150000000 >power1_cap
                                echo 0 >power1_cap && cat power1_cap)";
  EXPECT_EQ(run_on("mi25", script).output, "220000000\n");
  EXPECT_EQ(run_on("mi210", script).output, "150000000\n");
}

TEST(Sysfs, TwoNodesDoNotMeet) {
  EXPECT_EQ(run_on("mi210", R"(echo high >power_dpm_force_performance_level
      "$VNODE" mi210 -- cat /sys/class/drm/card0/device/power_dpm_force_performance_level)")
                .output,
            "auto\n");
}

constexpr const char* kFallAsleep = R"(echo 300 >power/autosuspend_delay_ms; sleep 0.4
                                       echo 9000 >power/autosuspend_delay_ms
                                       cat power/runtime_status; )";

TEST(Sysfs, ASensorReadWakesASuspendedGpu) {
  const std::string script = std::string(kFallAsleep) + "cat gpu_busy_percent power/runtime_status";
  EXPECT_EQ(run_on("mi100 --driver runpm=1", script).output, "suspended\n0\nactive\n");
  EXPECT_EQ(run_on("mi210 --driver runpm=1", script).output, "active\n0\nactive\n");
}

TEST(Sysfs, AFailedResumeIsLogged) {
  const Outcome outcome =
      run_on("mi210 --inject resume-failure",
             std::string(kFallAsleep) + "cat gpu_busy_percent power/runtime_status /dev/kmsg");
  EXPECT_THAT(outcome.output, HasSubstr("Invalid argument\nerror\n"));
  EXPECT_THAT(outcome.output, HasSubstr("0000:03:00.0: amdgpu: resume of IP block <smu> failed"));
}

TEST(Sysfs, HungFirmwareBlocksOnlyItsOwnSensors) {
  const Outcome outcome = run_on("2xmi210 --inject smi-hang", R"(
      cat power/runtime_status /sys/bus/pci/devices/0000:23:00.0/gpu_busy_percent
      timeout 0.3 cat gpu_busy_percent)");
  EXPECT_EQ(outcome.output, "active\n0\n");
  EXPECT_EQ(outcome.status, 124);
}

TEST(Sysfs, ShowsUncorrectableErrors) {
  EXPECT_EQ(run_on("mi210 --inject ecc-uncorrectable:count=2", "cat ras/umc_err_count").output,
            "ue: 2\nce: 0\nde: 0\n");
}

TEST(Sysfs, ShowsWhyThereIsNoGpu) {
  const std::string script = R"(test -e vendor && echo device; test -e driver && echo driver
                                test -e /dev/kfd && echo kfd; test -w /dev/kfd && echo access
                                ls /sys/class/kfd/kfd/topology/nodes 2>/dev/null)";
  EXPECT_EQ(run_on("mi25", script).output, "device\ndriver\nkfd\naccess\n0\n1\n");
  EXPECT_EQ(run_on("mi25 --inject no-permission", script).output, "device\ndriver\nkfd\n0\n1\n");
  EXPECT_EQ(run_on("mi25 --inject missing-gpu", script).output, "device\nkfd\naccess\n0\n");
  EXPECT_EQ(run_on("mi25 --inject no-device", script).output, "kfd\naccess\n0\n");
  EXPECT_EQ(run_on("mi25 --inject no-driver", script).output, "device\n");
}

TEST(KernelLog, GivesOneRecordForEachRead) {
  const Outcome outcome = run_on("mi25", R"(printf '<3>a\tb\n' >/dev/kmsg
                                            dd if=/dev/kmsg bs=8k count=1 status=none
                                            cat /dev/kmsg | tail -1)");
  EXPECT_THAT(outcome.output,
              testing::MatchesRegex("6,0,[0-9]+,-;PCI[^\n]*\n11,[0-9]+,[0-9]+,-;a\\\\x09b\n"));
}

TEST(RocmSmi, ReadsSensorsAndKeepsItsLocksInTheNode) {
  if (run_shell("command -v rocm-smi").status != 0) GTEST_SKIP() << "rocm-smi is not installed";
  const Outcome outcome = run_on("2xmi210", R"(rocm-smi; ls "$GPUQUAL_STATE_DIR/../shm")");
  EXPECT_THAT(outcome.output, HasSubstr("42.0W"));
  EXPECT_THAT(outcome.output, HasSubstr("800Mhz"));
  EXPECT_THAT(outcome.output, HasSubstr("\nrocm_smi_"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("ERROR")));
}

}  // namespace
}  // namespace gpuqual::vnode
