// Figures against their siblings and the other XNACK mode.
#include "core/judge/ranking.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/base/lists.hpp"
#include "tests/support/sample_run.hpp"

namespace gpuqual::test {
namespace {

Result figure(int gpu, Xnack xnack, double value, Ranking ranking = {}) {
  Result result{{"A.B", gpu, xnack}};
  result.measurements = {{.name = "x", .value = value, .unit = "u", .ranking = ranking}};
  return result;
}

std::vector<std::string> laggards_of(const std::vector<Result>& results) {
  const std::vector<Gpu> gpus = {
      {.index = 0}, {.index = 1}, {.index = 2}, {.index = 3, .compute_units = 60}};
  std::vector<std::string> lines;
  for (const Laggard& laggard : find_laggards(results, gpus, {})) {
    lines.push_back(place_of(laggard.which) + ": " + laggard.message);
  }
  return lines;
}

std::vector<std::string> laggards_among(const std::vector<double>& values, Ranking ranking = {}) {
  std::vector<Result> results;
  results.reserve(values.size());
  for (const double value : values)
    results.push_back(figure(results.size(), Xnack::kOff, value, ranking));
  return laggards_of(results);
}

TEST(Siblings, ASlowMajorityLagsBehindTheOneThatIsHealthy) {
  EXPECT_THAT(laggards_among({29.6, 29.6, 40.3}),
              testing::ElementsAre(
                  "GPU 0, XNACK off: x 29.6 u is 27% behind the best of 3 like GPUs, 40.3 u",
                  testing::StartsWith("GPU 1")));
}

TEST(Siblings, OneOfTwoLagsFromTenPercentOn) {
  EXPECT_THAT(laggards_among({100, 90.1}), testing::ElementsAre(testing::StartsWith("GPU 1")));
  EXPECT_THAT(laggards_among({100, 91}), testing::IsEmpty());
}

TEST(Siblings, OneLuckyChipMakesNoOtherLag) {
  EXPECT_THAT(laggards_among({106, 100, 94}), testing::IsEmpty());
  EXPECT_THAT(laggards_among({106, 100, 90}),
              testing::ElementsAre(testing::HasSubstr("the median of the best 2 of 3 like GPUs")));
}

TEST(Siblings, OneThatIsALittleSlowSheltersNoSlowerOne) {
  EXPECT_THAT(laggards_among({100, 91, 87}),
              testing::ElementsAre(
                  "GPU 2, XNACK off: x 87 u is 13% behind the best of 3 like GPUs, 100 u"));
}

// Two devices of three partitions each.
std::vector<int> lagging_partitions(const std::vector<double>& values) {
  std::vector<Gpu> gpus;
  std::vector<Result> results;
  for (int index = 0; index < std::ssize(values); ++index) {
    gpus.push_back({.index = index,
                    .pci = fmt::format("0000:0{}:00.{}", index / 3, index % 3),
                    .partition = index % 3});
    results.push_back(
        figure(index, Xnack::kOff, values[index], {.steadiness = Steadiness::kByDevice}));
  }
  return list_of<int>(find_laggards(results, gpus, {}),
                      [](const Laggard& laggard) { return laggard.which.gpu.value(); });
}

TEST(Siblings, PartitionsThatContendAreComparedByDevice) {
  EXPECT_THAT(lagging_partitions({704, 385, 600, 560, 570, 550}), testing::IsEmpty());
  EXPECT_THAT(lagging_partitions({704, 385, 600, 470, 480, 490}), testing::ElementsAre(3));
  EXPECT_THAT(lagging_partitions({600, 600, 100}), testing::ElementsAre(2));
  EXPECT_THAT(lagging_partitions({600, 600, 600, 1800}), testing::IsEmpty());
}

TEST(Siblings, OnlySteadyFiguresOfLikeGpusAreCompared) {
  EXPECT_THAT(laggards_among({100, 100, 100, 10}), testing::IsEmpty());
  EXPECT_THAT(laggards_among({100, 10, 100}, {.steadiness = Steadiness::kByPlace}),
              testing::IsEmpty());
}

TEST(Siblings, ALatencyLagsWhenItIsHigh) {
  EXPECT_THAT(laggards_among({100, 95, 125}, {Better::kLower}),
              testing::ElementsAre(testing::StartsWith("GPU 2")));
}

TEST(Modes, XnackOnIsHeldAgainstOffOnTheSameGpu) {
  EXPECT_THAT(laggards_of({figure(0, Xnack::kOff, 100), figure(0, Xnack::kOn, 70)}),
              testing::ElementsAre("GPU 0, XNACK on: x 70 u is 30% behind XNACK off, 100 u"));
  EXPECT_THAT(laggards_of({figure(0, Xnack::kOff, 100), figure(0, Xnack::kOn, 85)}),
              testing::IsEmpty());
  EXPECT_THAT(laggards_of({figure(0, Xnack::kOff, 100), figure(1, Xnack::kOn, 10)}),
              testing::IsEmpty());
}

TEST(RunFold, AnOverturnedPassFailsTheRun) {
  const auto run =
      run_of({Result{kTriad}, Overturned{kTriad, Status::kFail, "slow", "again"}, RunFinished()});
  EXPECT_EQ(run.verdict(), Verdict::kFail);
  EXPECT_EQ(run.results.at(0).message, "slow");
}

}  // namespace
}  // namespace gpuqual::test
