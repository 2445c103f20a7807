// How the figures of the slowdown checks are judged, and the reference for AdamW.
#include <gmock/gmock.h>

#include "kernels/adamw_reference.hpp"
#include "suites/runtime/amd/timestamps.hpp"
#include "suites/slowdowns/amd/kernel_caches.hpp"
#include "suites/slowdowns/amd/new_shapes.hpp"
#include "suites/slowdowns/kernel_trains.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(AdamWReference, FirstStepMovesAWeightByTheLearningRate) {
  const kernels::AdamWReference reference({.learning_rate = 0.1, .weight_decay = 0.5, .step = 1});
  const kernels::AdamWElement old{.weight = 2, .gradient = -4};
  EXPECT_NEAR(reference.new_mean(old).value, -0.4, 1e-12);
  EXPECT_NEAR(reference.new_variance(old).value, 0.016, 1e-12);
  EXPECT_NEAR(reference.new_weight(old).value, 2 * 0.95 + 0.1, 1e-9);
  EXPECT_LT(reference.new_weight(old).error, 1e-6);
}

TEST(Timestamps, OverlapsTiesAndNegativeDurationsAreCountedApart) {
  constexpr int64_t kLate = int64_t{1} << 60;  // beyond what a double can tell apart
  const TimestampTally tally = tally_timestamps({{{kLate, kLate + 100}, {0, 1, 2}},
                                                 {{kLate + 73, kLate + 200}, {1, 3, 4}},
                                                 {{kLate + 152, kLate + 300}, {2, 4, 5}},
                                                 {{kLate + 300, kLate + 400}, {3, 6, 7}},
                                                 {{kLate + 401, kLate + 399}, {4, 8, 9}}});
  EXPECT_EQ(tally.overlaps, 2);
  EXPECT_EQ(tally.worst_overlap_ns, 48);
  EXPECT_EQ(tally.ties, 1);
  EXPECT_EQ(tally.negative_durations, 1);
  EXPECT_EQ(tally.kernel_clock_overlaps, 0);
  EXPECT_EQ(tally.misordered, 0);
}

TEST(Timestamps, AStaleBatonIsMisorderingEvenWithGoodTimestamps) {
  const TimestampTally tally =
      tally_timestamps({{{0, 10}, {0, 1, 5}}, {{20, 30}, {0, 3, 7}}, {{40, 50}, {1, 8, 9}}});
  EXPECT_EQ(tally.misordered, 1);
  EXPECT_EQ(tally.kernel_clock_overlaps, 1);
  EXPECT_EQ(tally.overlaps, 0);
}

TEST(NewShapes, ABusyHostExcusesALongLoad) {
  EXPECT_THAT(slow_parts({{500ms, 500ms, 0s}, 2ms, 20us}), IsEmpty());
  EXPECT_THAT(slow_parts({{500ms, 500ms, 0s}, 200ms, 20us}), ElementsAre(HasSubstr("200 ms")));
  EXPECT_THAT(slow_parts({{30s, 500ms, 29s}, 200ms, 20us}), IsEmpty());
  EXPECT_THAT(slow_parts({{30s, 500ms, 29s}, 500ms, 20us}), ElementsAre(HasSubstr("500 ms")));
}

TEST(NewShapes, ACompilerThatWaitsIsSlow) {
  EXPECT_THAT(slow_parts({{10500ms, 500ms, 0s}, 2ms, 20us}), ElementsAre(HasSubstr("waits 10.0")));
}

TEST(KernelTrains, OnlyGrossIdlenessOrJitterIsStarvation) {
  std::vector<double> steps(20, 4.0);
  steps[3] = 1000;
  EXPECT_EQ(TrainFigures::of(steps, 1).busy_share, 0.25);
  EXPECT_FALSE(TrainFigures::of(steps, 1).is_starved());
  EXPECT_TRUE(TrainFigures::of(steps, 0.02).is_starved());
  steps[4] = 1000;
  EXPECT_EQ(TrainFigures::of(steps, 1).jitter, 250);
  EXPECT_TRUE(TrainFigures::of(steps, 1).is_starved());
}

std::vector<std::string> cache_folders(const TextMap& environment) {
  std::vector<std::string> folders;
  for (const KernelCache& cache : kernel_caches(environment)) folders.push_back(cache.folder);
  return folders;
}

TEST(KernelCaches, FollowEachLibrarysRules) {
  EXPECT_THAT(cache_folders({{"HOME", "/proc/u"}, {"XDG_CACHE_HOME", "/x"}}),
              ElementsAre("/proc/u/.config/miopen", "/proc/u/.cache/miopen", "/x/comgr"));
  EXPECT_THAT(cache_folders({{"HOME", "/"}, {"TMPDIR", "/proc"}}),
              ElementsAre("/proc/.config/miopen", "/proc/.cache/miopen", "/.cache/comgr"));
  EXPECT_THAT(cache_folders({{"HOME", "/u"},
                             {"MIOPEN_USER_DB_PATH", "~/db"},
                             {"MIOPEN_CUSTOM_CACHE_DIR", "/k"},
                             {"AMD_COMGR_CACHE_DIR", "/c"}}),
              ElementsAre("/u/db", "/k", "/c"));
  EXPECT_THAT(cache_folders({{"MIOPEN_USER_DB_PATH", "/db"},
                             {"MIOPEN_DISABLE_CACHE", "True"},
                             {"AMD_COMGR_CACHE", "0"}}),
              ElementsAre("/db"));
}

TEST(KernelCaches, TryingAFolderLeavesNothing) {
  const Scratch home;
  EXPECT_EQ(why_unusable(home / ".cache/miopen"), std::nullopt);
  EXPECT_TRUE(std::filesystem::is_empty(home.path()));
}

TEST(KernelCaches, AFileOrADanglingLinkIsInTheWay) {
  const Scratch home;
  home.write(".cache", "");
  EXPECT_THAT(why_unusable(home / ".cache/miopen"),
              testing::Optional(HasSubstr("Not a directory")));
  std::filesystem::create_symlink(home / "gone", home / ".config");
  EXPECT_THAT(why_unusable(home / ".config/miopen"), testing::Optional(HasSubstr("No such file")));
}

}  // namespace
}  // namespace gpuqual::test
