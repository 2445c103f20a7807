// Figures against their siblings and the other XNACK mode.
#include "core/judge/ranking.hpp"

#include <gmock/gmock.h>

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

TEST(Siblings, MoreThanTenPercentBehindTheMedianOfItsLikeLags) {
  EXPECT_THAT(laggards_among({100, 91, 150, 10}), testing::IsEmpty());
  EXPECT_THAT(laggards_among({100, 89, 150}),
              testing::ElementsAre(
                  "GPU 1, XNACK off: x 89 u is 11% behind the median of 3 like GPUs, 100 u"));
  EXPECT_THAT(laggards_among({100, 10, 100}, {.steadiness = Steadiness::kByPlace}),
              testing::IsEmpty());
}

TEST(Siblings, ALatencyLagsWhenItIsHigh) {
  EXPECT_THAT(laggards_among({100, 50, 125}, {Better::kLower}),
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
