// A new driver that slows five checks in two modes on eight GPUs is one fact, not eighty.
#pragma once

#include <string>
#include <vector>

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

// Outliers of one kind in one suite, that moved by about as much.
using LikeOutliers = std::vector<const Outlier*>;

// The gravest first.
std::vector<LikeOutliers> like_outliers_among(const std::vector<const Outlier*>& outliers);

// "Bandwidth is 8.0% slower in 5 checks, on 2 GPUs"
std::string statement_of(const LikeOutliers& like);

// "n01: GPUs 0-3", "n02: GPU 1 (card 1234)", in the order of the runs.
std::vector<std::string> places_of(const LikeOutliers& like);

// What the runs' own findings say of these checks.
std::vector<std::string> reasons_for(const LikeOutliers& like);

}  // namespace gpuqual
