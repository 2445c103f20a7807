// Faults of links, counters and the host's set-up, as the node's files show them.
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/emulator/launch.hpp"
#include "tests/support/field_data.hpp"

namespace gpuqual::vnode {
namespace {

// `kfd N KEY...` prints properties of a KFD node, or of one of its links.
constexpr const char* kKfdHelper = R"(
    kfd() { for key in "${@:2}"; do
      sed -n "s/^$key //p" /sys/class/kfd/kfd/topology/nodes/$1/properties; done; }
)";

// The script's output, as words on one line.
std::string words_from(const std::string& node, const std::string& script) {
  return run_on(node, kKfdHelper + ("{ " + script + "\n} 2>&1 | xargs -d '\\n' echo -n")).output;
}

struct Spoiled {
  const char* name;
  const char* node;
  const char* options;
  const char* script;
  const char* healthy;
  const char* faulty;
};

class NodeFiles : public testing::TestWithParam<Spoiled> {};

TEST_P(NodeFiles, AreHealthyUntilSpoiled) {
  const Spoiled& row = GetParam();
  EXPECT_EQ(words_from(row.node, row.script), row.healthy);
  EXPECT_EQ(words_from(std::string(row.node) + " " + row.options, row.script), row.faulty);
}

// With two GPUs, GPU 0 is KFD node 2 and card 1. With four, it is node 4.
// clang-format off
const Spoiled kSpoiled[] = {
  {"Downtrain", "mi210", "--inject pcie-downtrain:width=8,speed=2.5",
   "cat {.,..,../..,../../..}/current_link_width ../../../{current,max}_link_speed",
   "16 16 16 16 16.0 GT/s PCIe 16.0 GT/s PCIe", "16 16 8 8 2.5 GT/s PCIe 16.0 GT/s PCIe"},
  {"OutOfTheHive", "4xmi210", "--inject xgmi-down",
   "kfd 4 hive_id | cut -c1; kfd 4 io_links_count; kfd 1 io_links_count; head -1 ras/xgmi_wafl_err_count",
   "1 4 4 ue: 0", "0 1 3 ue: 1"},
  {"OneLinkDown", "4xmi210", "--inject xgmi-down:peer=3",
   "kfd 4/io_links/1 weight max_bandwidth; cat xgmi_num_links xgmi_error xgmi_error",
   "15 50000 00 01 01 01  0 0", "30 0 00 01 01 00  1 0"},
  {"Mi300LinkDown", "8xmi300x", "--inject xgmi-down:peer=3,errors=4",
   "cat xgmi_error; head -1 ras/xgmi_wafl_err_count",
   "cat: xgmi_error: Invalid argument ue: 0", "cat: xgmi_error: Invalid argument ue: 4"},
  {"BadPages", "mi210", "--inject bad-pages:failed=2",
   "grep -c R ras/gpu_vram_bad_pages; grep -c F ras/gpu_vram_bad_pages; grep -c 'threshold value 655' /dev/kmsg",
   "0 0 0", "653 2 1"},
  {"BadPageThreshold", "mi210", "--driver bad_page_threshold=10 --inject bad-pages",
   "grep -c R ras/gpu_vram_bad_pages", "0", "10"},
  {"Leak", "mi210", "--inject vram-leak:mib=100",
   "echo $(($(cat mem_info_vram_used) >> 20)); ls /sys/class/kfd/kfd/proc", "11", "111"},
  {"UnreadableRas", "mi210", "--inject ras-unreadable", "head -qn1 ras/{umc,gfx}_err_count",
   "ue: 0 ue: 0", "Query currently inaccessible Query currently inaccessible"},
  {"RasOff", "mi210", "--driver ras_enable=0", "ls | grep -cx ras", "1", "0"},
  {"NumaBalancing", "mi210", "--inject numa-balancing", "cat /proc/sys/kernel/numa_balancing", "0", "1"},
  {"IommuTranslated", "mi210", "--inject iommu-translated",
   "cat iommu_group/type; grep -c iommu=pt /proc/cmdline", "identity 1", "DMA-FQ 0"},
  {"IommuOff", "mi210", "--inject iommu-off",
   "ls /sys/class/iommu; ls /sys/kernel/iommu_groups; grep -o '[a-z_]*iommu=.*' /proc/cmdline",
   "ivhd0 0 iommu=pt", "amd_iommu=off"},
  {"Parameters", "mi210", "--driver ppfeaturemask=0xffffffff --driver gpu_recovery=0 --driver pcie_p2p=0",
   "cat /sys/module/amdgpu/parameters/{ppfeaturemask,gpu_recovery,pcie_p2p}; grep -c amdgpu.gpu_recovery=0 /proc/cmdline",
   "0xfff7bfff -1 Y 0", "0xffffffff 0 N 1"},
  {"OldDriver", "mi210", "--driver version=5.18.13", "cat /sys/module/amdgpu/version", "6.12.12", "5.18.13"},
  {"KernelsOwnDriver", "mi210", "--driver version=none", "ls /sys/module/amdgpu | grep -c version", "1", "0"},
  {"SmallBar", "mi210", "--inject small-bar",
   "read -r first last _ <resource; echo $((last + 1 - first >> 20)) $(($(cat mem_info_vis_vram_total) >> 20)); kfd 1/mem_banks/0 heap_type",
   "65536 65520 1", "256 256 2"},
  {"NoAtomics", "2xmi210", "--inject no-pcie-atomics", "kfd 2/io_links/0 flags; kfd 1/io_links/0 flags", "1 1", "13 1"},
  {"OddVbios", "2xmi210", "--inject odd-vbios", "sort -u /sys/class/drm/card?/device/vbios_version | wc -l", "1", "2"},
  {"OddFirmware", "2xmi210", "--inject odd-firmware",
   "cat fw_version/mec_fw_version; kfd 2 fw_version; kfd 1 fw_version", "0x0000005c 92 92", "0x0000005a 90 92"},
  {"MissingCus", "2xmi300x", "--inject missing-cus", "kfd 2 simd_count; kfd 1 simd_count", "1216 1216", "1152 1216"},
  {"MissingMemory", "mi210", "--inject missing-memory:gib=16",
   "echo $(($(cat mem_info_vram_total) >> 20)) $(($(kfd 1/mem_banks/0 size_in_bytes) >> 20))", "65520 65520", "49136 49136"},
  {"UnknownNuma", "mi210", "--inject unknown-numa", "cat numa_node", "0", "-1"},
  {"UnknownDevice", "mi210", "--inject unknown-device:id=0x7401", "cat device; kfd 1 device_id", "0x740f 29711", "0x7401 29697"},
  {"ClosedRenderNode", "2xmi210", "--inject no-render-access",
   "for node in /dev/kfd /dev/dri/render*; do true <$node && echo open; done 2>&1 | grep -o 'open\\|denied'",
   "open open open", "open open denied"},
  {"VirtualFunction", "mi210", "--inject virtual-function",
   "cat device current_link_width; ls | grep -cxE 'hwmon|ras|gpu_metrics|pp_dpm_sclk'; ls /sys/bus/pci/devices | wc -l",
   "0x740f 16 4 4", "0x7410 0 1 1"},
  {"Partitions", "2xmi300x", "--partition qpx",
   "cat current_compute_partition; kfd 2 simd_count num_xcc location_id drm_render_minor; ls /sys/class/hwmon | wc -l",
   "SPX 1216 8 768 136 2", "QPX 304 2 8961 129 2"},
  {"SpareRenderNodes", "mi300x", "--partition dpx",
   "for node in /dev/dri/render*; do true <$node && echo open; done 2>&1 | grep -o 'open\\|No such' | uniq -c | tr -s ' '",
   " 1 open  7 No such", " 2 open  6 No such"},
  {"MissingPartition", "8xmi300x --partition cpx", "--inject missing-partition:gpu=8",
   "ls /sys/class/kfd/kfd/topology/nodes | wc -l; ls /dev/dri/render* | wc -l; grep -c '23:00.0.*Skip xcp node #7' /dev/kmsg",
   "65 64 0", "64 63 1"},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(, NodeFiles, testing::ValuesIn(kSpoiled),
                         [](const auto& row) { return row.param.name; });

TEST(Partitions, LaterOnesHangFromPlatformDevices) {
  EXPECT_EQ(words_from("mi300a --partition tpx",
                       "realpath /sys/class/drm/renderD130/device; ls /sys/class/drm/card2/device"),
            "/sys/devices/platform/amdgpu_xcp_1 drm modalias uevent");
}

TEST(Partitions, AreRecordedAsADriverParameter) {
  EXPECT_EQ(words_from("mi300x --partition cpx", R"(echo "$GPUQUAL_VIRTUAL_ARGS")"),
            "--driver user_partt_mode=cpx");
}

TEST(Partitions, HaveTheTopologyOfARealMi300x) {
  SKIP_WITHOUT_FIELD_DATA();
  const Outcome outcome = run_on("8xmi300x --partition cpx --inject missing-partition:gpu=32", R"sh(
      real=$GPUQUAL_FIELD_DATA/nodes/mi300x-cpx-kfd ours=/sys/class/kfd/kfd/topology/nodes/2
      facts() { grep -vE '^(caches_count|p2p_links_count|[a-z]*_id|simd_id_base|.*fw_version|.*_ccompute) ' "$1/properties"; }
      # The virtual GPU does not claim firmware for the debugger, which is bit 29.
      diff <(facts $real/nodes/3 | sed 's/^capability 2893521536/capability 2356650624/') <(facts $ours) &&
      diff <(awk '$1 == 3 { print $3, $8, $12 }' $real/io_links.tsv | sort) \
           <(awk '/^(type|weight) / { printf "%s ", $2 } /^max_bandwidth/ { print $2 }' $ours/io_links/*/properties | sort))sh");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace gpuqual::vnode
