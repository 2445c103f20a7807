// A GPU that leaves the PCI bus, or was never on it.
#include <gmock/gmock.h>

#include <string>

#include "tests/emulator/launch.hpp"

namespace gpuqual::vnode {
namespace {

using testing::HasSubstr;

// GPU 1 is card 2 and KFD node 3 of four. The ports are those of GPU 0, to GPUs 1, 2 and 3.
constexpr const char* kSurvey = R"sh(
    nodes=/sys/class/kfd/kfd/topology/nodes
    echo functions $(ls /sys/bus/pci/devices | wc -l)
    echo bound $(ls /sys/bus/pci/drivers/amdgpu | grep -c :)
    echo dangling $(find /sys/class/drm /sys/class/hwmon /sys/bus/pci -xtype l | wc -l)
    echo lanes $(cat /sys/bus/pci/devices/0000:20:01.1/current_link_width)
    echo render_nodes $(ls /dev/dri/render* | wc -l)
    echo kfd_nodes $(ls $nodes | wc -l)
    grep -E '^(location_id|io_links_count|drm_render_minor)' $nodes/3/properties
    echo hive $(wc -w <xgmi_num_links)
    echo ports $(od -An -tu2 -j264 -N6 gpu_metrics | tr -d ' ')
    echo logged $(grep -c '0000:23:00.0' /dev/kmsg)
    echo lost $(grep -c '0000:23:00.0: amdgpu: device lost from bus' /dev/kmsg))sh";

constexpr const char* kAwaitLoss = "until grep -q 'lost from bus' /dev/kmsg; do sleep 0.05; done;";

void expect_three_gpus(const Outcome& node) {
  EXPECT_EQ(node["functions"], 3 * 4 + 1) << node;
  EXPECT_EQ(node["bound"], 3);
  EXPECT_EQ(node["dangling"], 0);
  EXPECT_EQ(node["lanes"], 0);
  EXPECT_EQ(node["render_nodes"], 3 * 8);
  EXPECT_EQ(node["kfd_nodes"], 4);
  EXPECT_EQ(node["location_id"], 0x300);
  EXPECT_EQ(node["io_links_count"], 3);
  EXPECT_THAT(node.output, HasSubstr("ports 011\n"));
}

TEST(LostGpu, IsThereUntilItsTime) {
  const Outcome node = run_on("4xmi300x --inject lost-gpu:gpu=1,seconds=1000", kSurvey);
  EXPECT_EQ(node["functions"], 4 * 4) << node;
  EXPECT_EQ(node["location_id"], 0x2300);
  EXPECT_EQ(node["ports"], 111);
  EXPECT_EQ(node["lost"], 0);
}

TEST(LostGpu, LeavesTheOthersTheirNumbersAndTheirHive) {
  const Outcome node =
      run_on("4xmi300x --inject lost-gpu:gpu=1,seconds=0.01", kAwaitLoss + std::string(kSurvey));
  expect_three_gpus(node);
  EXPECT_EQ(node["drm_render_minor"], 128 + 3 * 8);
  EXPECT_EQ(node["hive"], 4);
  EXPECT_EQ(node["lost"], 1);
}

TEST(LostGpu, ThatWasNeverThereShowsOnlyInItsPeersPorts) {
  const Outcome node = run_on("4xmi300x --inject lost-gpu:gpu=1", kSurvey);
  expect_three_gpus(node);
  EXPECT_EQ(node["drm_render_minor"], 128 + 2 * 8);
  EXPECT_EQ(node["hive"], 3);
  EXPECT_EQ(node["logged"], 0);
}

TEST(LostGpu, FailsTheFilesThatAreOpenAndLeavesItsSiblingUsable) {
  if (!has_code_for("gfx90a")) GTEST_SKIP() << "not built for gfx90a";
  const Outcome node = run_on(
      "2xmi210 --inject lost-gpu:seconds=1",
      "exec 3<gpu_busy_percent; cd /;" + std::string(kAwaitLoss) + "head -n1 <&3; probe memory");
  EXPECT_THAT(node.output, HasSubstr("No such device"));
  EXPECT_EQ(node["wrong_words"], 0) << node;
}

}  // namespace
}  // namespace gpuqual::vnode
