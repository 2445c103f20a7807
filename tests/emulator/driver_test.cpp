// The ioctls of KFD and DRM, without a ROCm library in between.
#include <gtest/gtest.h>

#include <cerrno>

#include "tests/emulator/launch.hpp"

namespace gpuqual::vnode {
namespace {

std::string driver_step(const std::string& step) {
  return "\"${PROBE%/*}/vnode-driver-probe\" " + step;
}

TEST(Driver, FreesOnlyUnmappedBuffers) {
  const Outcome outcome = run_on("mi210", driver_step("free"));
  EXPECT_EQ(outcome["while_mapped"], EBUSY) << outcome;
  EXPECT_EQ(outcome["once_unmapped"], 0);
}

TEST(Driver, APeerCannotMapVramBehindASmallBar) {
  EXPECT_EQ(run_on("2xmi50", driver_step("peers"))["refused"], 0);
  EXPECT_EQ(run_on("2xmi50 --inject small-bar:gpu=1", driver_step("peers"))["refused"], 1);
}

TEST(Driver, ARingIsAPowerOfTwo) {
  const Outcome outcome = run_on("mi210", driver_step("rings"));
  EXPECT_EQ(outcome["odd"], EINVAL) << outcome;
  EXPECT_EQ(outcome["even"], 0);
}

TEST(Driver, TellsABystanderWhyTheGpuWasReset) {
  if (!has_code_for("gfx90a")) GTEST_SKIP() << "not built for gfx90a";
  const std::string script = driver_step("reset") + R"( | {
      read; "$PROBE" dispatches >/dev/null 2>&1 & cat; kill $!; wait; })";
  for (const auto& [fault, cause] : {std::pair{"gpu-reset", 0}, {"ecc-uncorrectable", 1}}) {
    const Outcome outcome = run_on(std::string("mi210 --inject ") + fault + ":after=4", script);
    EXPECT_EQ(outcome["memory_lost"], 1) << outcome;
    EXPECT_EQ(outcome["cause"], cause) << outcome;
  }
}

TEST(Drm, CreatOpensTheNodesDevice) {
  EXPECT_EQ(run_on("mi210", driver_step("device"))["device_id"], 0x740f);
}

TEST(Drm, MarksAnApu) {
  EXPECT_EQ(run_on("mi300a", driver_step("device"))["flags"], 1);
  EXPECT_EQ(run_on("mi300x", driver_step("device"))["flags"], 0);
}

}  // namespace
}  // namespace gpuqual::vnode
