#include "core/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gpuqual {

double quantile(std::vector<double> values, double share) {
  if (values.empty()) throw std::invalid_argument("there are no values to take a quantile of");
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  const double fraction = rank - std::floor(rank);
  if (fraction == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double median_absolute_deviation(std::vector<double> values) {
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return median(std::move(values));
}

}  // namespace gpuqual
