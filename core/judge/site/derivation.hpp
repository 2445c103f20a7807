// From the figures of good runs to limits.
#pragma once

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

struct DerivedLimit {
  const FigureKey* figure = nullptr;
  double limit = 0;  // a floor or a ceiling, by the figure's direction
  double median = 0;
  double margin = 0;  // the share of the median's speed that a GPU may lack
  size_t values = 0;
};

struct KindLimits {
  std::string kind;
  size_t gpus = 0;
  std::vector<DerivedLimit> limits;
  std::vector<std::string> left_out;  // each figure, and why
};

struct Derivation {
  std::vector<KindLimits> kinds;
  std::vector<std::string> stragglers;  // GPUs of the runs themselves that the limits would fail
};

// Throws unless the runs all passed with no warning of speed, and are all real or all virtual.
void require_good(const std::vector<RunDigest>& runs);

Derivation derive_limits(const std::vector<RunDigest>& runs);

}  // namespace gpuqual
