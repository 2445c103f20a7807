// Where noise ends and a difference between runs begins.
#pragma once

#include "core/judge/compare/comparison.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {

// The margin of a figure that noise can move by this share of itself.
double margin_for(Steadiness steadiness, double noise);

// How many standard deviations, estimated from `peers` values, one of `figures` must lie out for
// chance to be an unlikely cause anywhere in the fleet.
double sigmas_for(size_t figures, size_t peers);

// The standard deviation of the tightest group among `values`, however many others have moved away
// from it. 0 if they are too few to tell.
double sigma_of_cluster(std::vector<double> values);

// A virtual GPU's time is modelled, but the host's is that of the interpreter.
bool is_comparable(const FigureKey& key, const RunDigest& run);

// Files figures under a comparison's outliers and improvements, and counts those left in doubt.
class FigureJudge {
 public:
  explicit FigureJudge(RunComparison& comparison) : comparison_(comparison) {}

  void judge(RunPart where, const FigureGap& gap);
  // The figure is behind by more than the least margin, but noise may be the cause.
  void doubt(RunPart where, const FigureGap& gap);
  void add_notes();

 private:
  RunComparison& comparison_;
  size_t doubts_ = 0;
  std::optional<Outlier> worst_doubt_;
};

}  // namespace gpuqual
