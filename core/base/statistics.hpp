// Statistics that a few wild values do not move. Each throws if there are no values.
#pragma once

#include <vector>

namespace gpuqual {

// The value that `share` of the others lie below, interpolated. Takes linear time.
double quantile(std::vector<double> values, double share);

// Of an even number of values, the mean of the middle two.
double median(std::vector<double> values);

// The MAD: the median of the distances from the median.
double median_absolute_deviation(std::vector<double> values);

// The standard deviation of normal noise whose MAD is 1.
constexpr double kSigmasPerMad = 1.4826;

}  // namespace gpuqual
