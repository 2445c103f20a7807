// Where noise ends and a difference begins. Lags and margins are shares of speed: 0.08 is 8%
// slower.
#pragma once

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

// Negative if `value` is the better one. Half the rate and twice the time both give 0.5.
double lag_of(double value, double reference, Better better);

// No difference below this counts, however quiet the figure is.
double least_margin(Steadiness steadiness);

// The margin of a figure that noise can move by this share of itself.
double margin_for(Steadiness steadiness, double noise);

// How many standard deviations, estimated from `peers` values, one of `figures` must lie out for
// chance to be an unlikely cause anywhere in the fleet.
double sigmas_for(size_t figures, size_t peers);

// A virtual GPU's time is modelled, but the host's is that of the interpreter.
bool is_comparable(const FigureKey& key, const RunDigest& run);

// Files figures under a comparison's outliers and improvements, and counts those left in doubt.
class FigureJudge {
 public:
  explicit FigureJudge(RunComparison& comparison) : comparison_(comparison) {}

  void judge(RunPart where, const FigureGap& gap);
  // It is behind by more than the least margin, but noise may be the cause.
  void doubt(RunPart where, const FigureGap& gap);
  void add_notes();

 private:
  RunComparison& comparison_;
  size_t doubts_ = 0;
  std::optional<Outlier> worst_doubt_;
};

}  // namespace gpuqual
