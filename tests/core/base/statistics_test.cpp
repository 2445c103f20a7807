#include "core/base/statistics.hpp"

#include <gtest/gtest.h>

namespace gpuqual::test {
namespace {

TEST(Statistics, TheMedianOfAnEvenNumberLiesBetweenTheMiddleTwo) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 5}), 5);
  EXPECT_EQ(median({1000, 4, 1, 2}), 3);
  EXPECT_THROW(median({}), std::invalid_argument);
}

TEST(Statistics, QuantilesAreInterpolated) {
  const std::vector<double> values = {40, 10, 30, 20};
  EXPECT_EQ(quantile(values, 0), 10);
  EXPECT_EQ(quantile(values, 0.25), 17.5);
  EXPECT_EQ(quantile(values, 1), 40);
}

TEST(Statistics, AWildValueDoesNotMoveTheMad) {
  EXPECT_EQ(median_absolute_deviation({1, 1, 2, 2, 4, 6, 9}), 1);
  EXPECT_EQ(median_absolute_deviation({1, 1, 2, 2, 4, 6, 9e9}), 1);
  EXPECT_EQ(median_absolute_deviation({5, 5, 5, 0}), 0);
}

}  // namespace
}  // namespace gpuqual::test
