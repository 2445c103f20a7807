// A run beside one that holds a package's power settings, but has no work on its GPU just then.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/node/power/state_folder.hpp"
#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

TEST(LeaseOfAnotherRun, BlocksPowerControlUntilItEnds) {
  const LiveNode node({"mi210"});
  const std::string original = node.settings();
  const std::string package = trimmed(node.shell("echo ${gpu##*/}"));
  {
    const PackageLock other_run(node.environment().at("GPUQUAL_STATE_DIR").value(), package);
    const FinishedRun refused(power_control_run("Cap"), node.environment());
    const Json& result = refused.report.result("PowerControl.Cap", 0, "off");
    EXPECT_EQ(refused.outcome.code, 3);
    EXPECT_EQ(result["status"], "blocked");
    EXPECT_EQ(result["message"],
              "another run of gpuqual controls the power settings of " + package);
    EXPECT_THAT(refused.report.findings(), testing::IsEmpty());
    EXPECT_EQ(node.settings(), original);
  }
  const FinishedRun next(power_control_run("Cap"), node.environment());
  EXPECT_EQ(next.outcome.code, 0) << next.outcome.output;
}

}  // namespace
}  // namespace gpuqual::test
