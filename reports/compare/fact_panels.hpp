// What got worse or better between before and after: a panel for each fact, with its chart.
#pragma once

#include <vector>

#include "core/judge/compare/facts.hpp"
#include "reports/html/markup.hpp"

namespace gpuqual::html {

Html fact_panels(const std::vector<LikeOutliers>& facts);

}  // namespace gpuqual::html
