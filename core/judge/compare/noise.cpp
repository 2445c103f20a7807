#include "core/judge/compare/noise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual {
namespace {

// Of a healthy fleet with normal noise giving any alarm at all.
constexpr double kChanceOfFalseAlarm = 0.01;

Outlier outlier_of(RunPart where, const FigureGap& gap) {
  return {where, gap.lag() > 0 ? Deviation::kSlower : Deviation::kFaster, gap.key->of, gap};
}

}  // namespace

double margin_for(Steadiness steadiness, double noise) {
  // The margin approaches 1 and never reaches it, so no noise excuses a rate that fell to nothing.
  return std::max(margins_of(steadiness).between_runs, -std::expm1(-noise));
}

double sigmas_for(size_t figures, size_t peers) {
  const double sigmas = std::sqrt(2 * std::log(static_cast<double>(figures) / kChanceOfFalseAlarm));
  // The MAD of a few values is often far too small.
  return sigmas * (1 + 4.0 / static_cast<double>(peers));
}

double sigma_of_cluster(std::vector<double> values) {
  constexpr size_t kFewestValues = 20;
  // The narrowest quarter of a normal distribution is this many standard deviations wide.
  constexpr double kSigmasInQuarter = 0.637;
  if (values.size() < kFewestValues) return 0;
  std::ranges::sort(values);
  const size_t quarter = values.size() / 4;
  double narrowest = INFINITY;
  for (size_t i = quarter; i < values.size(); ++i) {
    narrowest = std::min(narrowest, values[i] - values[i - quarter]);
  }
  return narrowest / kSigmasInQuarter;
}

bool is_comparable(const FigureKey& key, const RunDigest& run) {
  return key.steadiness != Steadiness::kShownOnly || !run.is_virtual();
}

void FigureJudge::judge(RunPart where, const FigureGap& gap) {
  ++comparison_.figures_compared;
  const double lag = gap.lag();
  if (std::abs(lag) > gap.margin) {
    (lag > 0 ? comparison_.outliers : comparison_.improvements).push_back(outlier_of(where, gap));
  } else if (lag > margins_of(gap.key->steadiness).between_runs) {
    doubt(where, gap);
  }
}

void FigureJudge::doubt(RunPart where, const FigureGap& gap) {
  ++doubts_;
  if (!worst_doubt_ || gap.lag() > worst_doubt_->gap->lag()) worst_doubt_ = outlier_of(where, gap);
}

void FigureJudge::add_notes() {
  if (worst_doubt_) {
    comparison_.notes.push_back(fmt::format(
        "Behind, but noise may be the cause: {}. The furthest is on {}: {}",
        counted(doubts_, "figure"), describe(worst_doubt_->where), describe(*worst_doubt_)));
  }
  std::set<std::string> left_out;
  std::set<const FigureKey*> seen;
  for (const RunDigest& run : comparison_.runs) {
    for (const Figure& figure : run.figures) {
      if (is_comparable(*figure.key, run) || !seen.insert(figure.key).second) continue;
      left_out.insert(figure.key->of->check);
    }
  }
  if (left_out.empty()) return;
  comparison_.notes.push_back(
      "Figures that depend on the host's speed mean nothing on a virtual "
      "node, and are left out: " +
      some_of(left_out));
}

}  // namespace gpuqual
