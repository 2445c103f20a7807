#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/base/statistics.hpp"
#include "core/judge/compare/fleet.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual {
namespace {

// One figure of like GPUs. There are tens of millions of values, so they are kept as floats.
struct PeerGroup {
  std::vector<float> values;
  std::vector<float> spreads;
  const RunDigest* last_run = nullptr;
  size_t runs = 0;
  size_t of_first_run = 0;
  size_t of_earlier_runs = 0;

  size_t reference_count = 0;
  double usual_spread = 0;
  Distribution shown;

  void add(const RunDigest& run, const Figure& figure, bool is_earlier) {
    if (std::exchange(last_run, &run) != &run) ++runs;
    if (runs == 1) ++of_first_run;
    if (is_earlier) ++of_earlier_runs;
    values.push_back(static_cast<float>(figure.value));
    spreads.push_back(figure.spread_percent);
  }

  // The median of two nodes, or of two groups, lies between them and clears both. So the better
  // node counts, and the earlier group where the later one is behind it.
  std::vector<double> reference_values(const FigureKey& key) const {
    const Better better = key.better;
    if (of_earlier_runs > 0 && of_earlier_runs < values.size()) {
      const auto split = values.begin() + static_cast<ptrdiff_t>(of_earlier_runs);
      std::vector<double> earlier(values.begin(), split);
      const double lag = lag_of(median({split, values.end()}), median(earlier), better);
      if (lag > margins_of(key.steadiness).between_runs / 2) return earlier;
    }
    if (runs > 2 || (runs == 1 && values.size() != 2)) return {values.begin(), values.end()};
    const auto middle = values.begin() + static_cast<ptrdiff_t>(runs == 2 ? of_first_run : 1);
    const std::vector<double> first(values.begin(), middle);
    const std::vector<double> second(middle, values.end());
    return lag_of(median(first), median(second), better) > 0 ? second : first;
  }

  void find_reference(const FigureKey& key, size_t figures_in_fleet) {
    const std::vector<double> reference = reference_values(key);
    reference_count = reference.size();
    usual_spread = median({spreads.begin(), spreads.end()}) / 100;
    shown = {.key = &key, .count = values.size(), .median = median(reference)};
    if (shown.median != 0) {
      shown.scatter = median_absolute_deviation(reference) / std::abs(shown.median);
    }
    const double sigmas = sigmas_for(figures_in_fleet, reference_count);
    shown.margin = margin_for(key.steadiness, sigmas * kSigmasPerMad * shown.scatter);
    shown.worst =
        key.better == Better::kHigher ? std::ranges::min(values) : std::ranges::max(values);
  }

  FigureGap gap_of(const Figure& figure) const {
    const double noise = usual_spread + figure.spread_percent / 100;
    return {figure.key, figure.value, shown.median,
            std::max(shown.margin, margin_for(figure.key->steadiness, noise)), reference_count};
  }

  void plot(double lag) {
    const double place = std::clamp(0.5 - lag / (4 * shown.margin), 0.0, 1.0);
    ++shown.histogram.at(std::lround(place * (Distribution::kBins - 1)));
  }
};

class FleetFigures {
 public:
  FleetFigures(const FleetKinds& kinds, RunComparison& fleet)
      : kinds_(kinds), fleet_(fleet), judge_(fleet) {
    size_t figures = 0;
    for (const RunDigest& run : fleet.runs) {
      const bool is_earlier = &run < fleet.runs.data() + fleet.earlier_runs;
      for (const Figure& figure : run.figures) {
        if (const auto peers = peers_of(run, figure)) groups_[*peers].add(run, figure, is_earlier);
      }
      figures += run.figures.size();
    }
    std::erase_if(groups_, [](const auto& entry) { return entry.second.values.size() < 2; });
    for (auto& [peers, group] : groups_) {
      group.find_reference(*peers.key, figures);
      group.shown.among = kinds.name(peers.kind);
      if (peers.slot != kWholeNode) group.shown.among += fmt::format(", GPU {}", peers.slot);
    }
  }

  void judge() {
    for (const RunDigest& run : fleet_.runs) {
      for (const Figure& figure : run.figures) judge(run, figure);
    }
    judge_.add_notes();
    list_distributions();
  }

 private:
  std::optional<Peers<FigureKey>> peers_of(const RunDigest& run, const Figure& figure) const {
    const auto kind = kinds_.of({&run, figure.gpu});
    if (!kind || counts_faults(figure.key->unit) || !is_comparable(*figure.key, run))
      return std::nullopt;
    const bool slot_matters = figure.key->steadiness != Steadiness::kSteady;
    return Peers<FigureKey>{figure.key, *kind, slot_matters ? figure.gpu : kWholeNode};
  }

  PeerGroup* group_of(const RunDigest& run, const Figure& figure) {
    const auto peers = peers_of(run, figure);
    const auto found = peers ? groups_.find(*peers) : groups_.end();
    return found == groups_.end() ? nullptr : &found->second;
  }

  // In a large fleet some host is always busy for a moment. A bad slot is slow in both modes.
  bool other_mode_clears(const RunDigest& run, const Figure& figure) {
    if (figure.key->steadiness == Steadiness::kSteady) return false;
    return std::ranges::any_of(run.figures, [&](const Figure& other) {
      if (other.gpu != figure.gpu || other.key == figure.key ||
          other.key->name != figure.key->name || other.key->of->check != figure.key->of->check) {
        return false;
      }
      const PeerGroup* group = group_of(run, other);
      return group != nullptr &&
             group->gap_of(other).lag() < margins_of(other.key->steadiness).between_runs / 2;
    });
  }

  void judge(const RunDigest& run, const Figure& figure) {
    PeerGroup* group = group_of(run, figure);
    if (group == nullptr) return;
    const FigureGap gap = group->gap_of(figure);
    group->plot(gap.lag());
    const bool is_behind = gap.lag() > gap.margin;
    if (is_behind && other_mode_clears(run, figure)) return judge_.doubt({&run, figure.gpu}, gap);
    judge_.judge({&run, figure.gpu}, gap);
    if (is_behind) ++group->shown.outliers;
  }

  void list_distributions() {
    std::set<std::string> scattered;
    for (auto& [peers, group] : groups_) {
      const FigureKey& key = *peers.key;
      if (group.shown.margin > 3 * margins_of(key.steadiness).between_runs) {
        scattered.insert(key.of->check + ' ' + key.name);
      }
      fleet_.distributions.push_back(std::move(group.shown));
    }
    std::ranges::sort(fleet_.distributions, [](const Distribution& a, const Distribution& b) {
      return std::tie(a.key->of->check, a.key->name, a.among, a.key->of->xnack) <
             std::tie(b.key->of->check, b.key->name, b.among, b.key->of->xnack);
    });
    if (scattered.empty()) return;
    fleet_.notes.push_back(
        "So scattered that only a gross outlier would show, as when half of the "
        "GPUs are slow: " +
        some_of(scattered));
  }

  const FleetKinds& kinds_;
  RunComparison& fleet_;
  FigureJudge judge_;
  std::unordered_map<Peers<FigureKey>, PeerGroup, Peers<FigureKey>::Hash> groups_;
};

}  // namespace

void compare_fleet_figures(const FleetKinds& kinds, RunComparison& fleet) {
  FleetFigures(kinds, fleet).judge();
}

}  // namespace gpuqual
