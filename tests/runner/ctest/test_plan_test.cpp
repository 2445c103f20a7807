#include "runner/ctest/test_plan.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

namespace gpuqual::ctest {
namespace {

using Planned = gpuqual::ctest::Test;

std::vector<Gpu> partitions(int packages, int each) {
  std::vector<Gpu> gpus;
  gpus.reserve(static_cast<size_t>(packages) * each);
  for (int index = 0; index < packages * each; ++index) {
    gpus.push_back({.index = index,
                    .pci = "pci" + std::to_string(index),
                    .package = std::to_string(index / each)});
  }
  return gpus;
}

class SixtyFourPartitions : public testing::Test {
 protected:
  SixtyFourPartitions() {
    const std::vector<CheckSpec> checks = {{.name = "A.Gpu"},
                                           {.runtime = Runtime::kNever, .name = "A.Passive"},
                                           {.scope = Scope::kPackage, .name = "A.Package"},
                                           {.scope = Scope::kTogether, .name = "A.Together"},
                                           {.scope = Scope::kNode, .name = "A.Node"},
                                           {.provokes = {"page-fault"}, .name = "A.Provokes"}};
    for (const Planned& test : plan_tests(checks, partitions(8, 8), true)) tests[test.name] = test;
  }

  bool may_meet(const std::string& first, const std::string& second) const {
    const std::set<std::string>& locks = tests.at(first).locks;
    return std::none_of(locks.begin(), locks.end(),
                        [&](const auto& lock) { return tests.at(second).locks.contains(lock); });
  }

  std::map<std::string, Planned> tests;
};

TEST_F(SixtyFourPartitions, EachGetsEveryCheckInEveryMode) {
  EXPECT_EQ(tests.size(), 64 * 5 + 3 * 2);
  for (int gpu = 0; gpu < 64; ++gpu) {
    for (const std::string name : {"A.Gpu/xnack-off", "A.Gpu/xnack-on", "A.Passive",
                                   "A.Package/xnack-off", "A.Package/xnack-on"}) {
      EXPECT_EQ(tests.at(fmt::format("{}/gpu{}", name, gpu)).options.back(),
                "pci" + std::to_string(gpu));
    }
  }
}

TEST_F(SixtyFourPartitions, TwoModesNeverShareAPackageAndTwoTestsNeverAGpu) {
  for (int gpu = 0; gpu < 64; ++gpu) {
    const std::string other = "/gpu" + std::to_string(gpu);
    const bool other_package = gpu / 8 != 1;
    SCOPED_TRACE(other);
    EXPECT_EQ(may_meet("A.Gpu/xnack-on/gpu9", "A.Gpu/xnack-on" + other), gpu != 9);
    EXPECT_EQ(may_meet("A.Gpu/xnack-off/gpu9", "A.Gpu/xnack-off" + other), gpu != 9);
    EXPECT_EQ(may_meet("A.Gpu/xnack-on/gpu9", "A.Passive" + other), gpu != 9);
    EXPECT_EQ(may_meet("A.Gpu/xnack-on/gpu9", "A.Gpu/xnack-off" + other), other_package);
    EXPECT_EQ(may_meet("A.Package/xnack-on/gpu9", "A.Gpu/xnack-on" + other), other_package);
  }
}

TEST_F(SixtyFourPartitions, SomeChecksHoldThemAll) {
  for (const std::string check : {"A.Together", "A.Node", "A.Provokes"}) {
    const Planned& test = tests.at(check + "/xnack-off");
    EXPECT_TRUE(test.holds_node);
    EXPECT_EQ(test.gpus_held.size(), 64);
    EXPECT_THAT(test.options, testing::Not(testing::Contains("--gpus")));
  }
}

TEST(TestPlan, HasNoModesWhereThereIsNoXnack) {
  const auto tests = plan_tests({{.name = "Copy.Pinned"}}, partitions(1, 1), false);
  ASSERT_EQ(tests.size(), 1);
  EXPECT_EQ(tests[0].name, "Copy.Pinned");
  EXPECT_THAT(tests[0].labels, testing::ElementsAre("check", "Copy", "quick", "gpu0"));
}

}  // namespace
}  // namespace gpuqual::ctest
