// What a GPU has lost against its own past: slowly, or at once with no change to account for it.
#include "core/judge/history/drift.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/noise.hpp"

namespace gpuqual::history {
namespace {

// Most series are level, and this is far cheaper than to fit them.
bool may_have_lost(Points points, double least_loss) {
  double best = INFINITY;
  for (size_t i = 0; i < points.size(); ++i) {
    if (points[i].follows_break) best = INFINITY;
    const bool ends_stretch = i + 1 == points.size() || points[i + 1].follows_break;
    const bool has_last = i > 0 && !points[i].follows_break;
    if (!has_last) continue;
    const auto [better, worse] = std::minmax(points[i - 1].slowness, points[i].slowness);
    best = std::min(best, worse);
    if (ends_stretch && better - best > least_loss / 4) return true;
  }
  return false;
}

class OwnLosses {
 public:
  OwnLosses(Drifting& figure, Troubles& troubles) : figure_(figure), troubles_(troubles) {
    for (const Series& series : figure.gpus) by_host_[series.back().stay->host].push_back(&series);
  }

  void find_all() {
    for (Series& series : figure_.gpus) {
      const auto is_asked_about = [](const Point& point) { return point.stay->is_asked_about; };
      if (std::ranges::none_of(series, is_asked_about)) continue;
      if (!may_have_lost(series, figure_.least_loss)) continue;
      const double noise = std::max(figure_.noise, run_to_run_noise(series).value_or(0));
      find_drop(series, noise);
      find_decline(series);
    }
  }

 private:
  void find_drop(Series& series, double noise) {
    size_t best = 0;
    double best_size = figure_.least_loss;
    for (size_t i = 1; i < series.size(); ++i) {
      const double at_once = series[i].slowness - series[i - 1].slowness;
      if (series[i].follows_break || 2 * at_once <= best_size) continue;
      const Jump jump(series, i);
      if (std::min(jump.before.size(), jump.after.size()) < figure_.fewest_runs) continue;
      const double size = jump.size();
      const double least = std::ranges::min(jump.after, {}, &Point::slowness).slowness;
      if (size > best_size && size > figure_.least_sigmas * noise * jump.error() &&
          least - level_of(jump.before) > size / 2) {
        best = i;
        best_size = size;
      }
    }
    if (best == 0) return;
    const Jump jump(series, best);
    series[best].follows_break = true;
    const Points since = Points(series).subspan(best);
    if (level_of(last_few(since)) - level_of(jump.before) < figure_.least_loss) return;
    const double loss = level_of(jump.after) - level_of(jump.before);
    Trouble drop = figure_.trouble(TroubleKind::kDrop, Blame::kCardOrSlot, jump.after, loss);
    drop.usual = value_of(jump.before);
    drop.message = fmt::format("{} lost {:.1f}% on {}, from {} to {}, and has not come back.",
                               name_of(*figure_.key), 100 * share_of(loss), day_of(*drop.since),
                               amount_of(*drop.usual, *figure_.key),
                               amount_of(value_of(jump.after), *figure_.key));
    add(std::move(drop), series, loss, [&](Points other, size_t first) {
      if (first == 0) return 0.0;
      const Jump theirs(other, first);
      return level_of(theirs.after) - level_of(theirs.before);
    });
  }

  // A decline can begin after years, so ever shorter ends of the series are tried.
  void find_decline(const Series& series) {
    Ramp best{.sigmas = figure_.least_sigmas};
    Points declining;
    for (size_t count = series.size(); count >= figure_.fewest_for_decline; count = count * 2 / 3) {
      const Points end = Points(series).last(count);
      if (rough_loss(end) < figure_.least_loss / 2) continue;
      const Ramp ramp = fit_ramp(end, figure_.noise);
      if (ramp.loss < figure_.least_loss || ramp.sigmas <= best.sigmas) continue;
      // A bad night or two at the end can tilt a short line.
      const Ramp earlier = fit_ramp(end.first(count - 2), figure_.noise);
      if (earlier.sigmas < figure_.least_sigmas / 2 || earlier.loss < ramp.loss / 2) continue;
      best = ramp;
      declining = end;
    }
    if (declining.empty()) return;
    // What a move has cured was the old slot's doing.
    const double still_lost = level_of(last_few(declining)) - level_of(first_few(declining));
    if (std::ranges::any_of(declining.subspan(1), &Point::has_moved) &&
        still_lost < best.loss / 4) {
      return;
    }
    Trouble decline = figure_.trouble(TroubleKind::kDecline, Blame::kCard, declining, best.loss);
    const double days = static_cast<double>(declining.back().reading->time - *decline.since) / kDay;
    decline.message =
        fmt::format("{} has slowly lost {:.1f}% since {}{}, and is now {}.", name_of(*figure_.key),
                    100 * share_of(best.loss), day_of(*decline.since),
                    days >= 2 ? fmt::format(", about {:.2g}% a day", 100 * best.loss / days) : "",
                    amount_of(declining.back().value, *figure_.key));
    add(std::move(decline), series, best.loss,
        [&](Points other, size_t first) { return fit_ramp(other.subspan(first), 1).loss; });
  }

  // The other cards of its node, or of the fleet where the node has too few.
  std::vector<const Series*> witnesses_for(const Stay& stay) const {
    constexpr size_t kMostWitnesses = 16;
    std::vector<const Series*> others;
    const auto take = [&](const std::vector<const Series*>& of_host) {
      for (const Series* other : of_host) {
        if (other->back().stay->place != stay.place) others.push_back(other);
      }
    };
    const auto own = by_host_.find(stay.host);
    if (own != by_host_.end()) take(own->second);
    if (others.size() >= 2) return others;
    for (auto host = by_host_.begin(); host != by_host_.end() && others.size() < kMostWitnesses;
         ++host) {
      if (host != own) take(host->second);
    }
    return others;
  }

  // What its siblings have lost too is not the card's doing.
  template <class LossOf>
  void add(Trouble trouble, const Series& series, double loss, const LossOf& loss_from) {
    std::vector<double> losses;
    for (const Series* other : witnesses_for(*trouble.where)) {
      // The runs of one night need not begin together.
      const auto first = std::ranges::lower_bound(
          *other, *trouble.since - (other->back().stay->host == trouble.where->host ? 0 : kDay / 2),
          {}, [](const Point& point) { return point.reading->time; });
      if (first != other->end()) losses.push_back(loss_from(*other, first - other->begin()));
    }
    const double shared = losses.empty() ? 0 : median(losses);
    if (loss - shared < figure_.least_loss) {
      if (shared < figure_.least_loss) return;
      trouble.blames = Blame::kNode;
      trouble.message += " The GPUs around it have lost as much.";
    }
    if (trouble.where->is_node()) trouble.blames = Blame::kNode;
    trouble.charted = stays_of(series);
    troubles_.push_back(std::move(trouble));
  }

  Drifting& figure_;
  Troubles& troubles_;
  std::map<std::string, std::vector<const Series*>> by_host_;
};

Drifting drifting(int figure, const FigureKey& key, const std::vector<Track>& tracks) {
  constexpr size_t kGpusForNoise = 200;
  const bool is_steady = key.steadiness == Steadiness::kSteady;
  const double margin = margins_of(key.steadiness).between_runs;
  // A GPU's own past is a closer reference than other chips are, if the host has no part in it.
  Drifting result{.figure = figure,
                  .key = &key,
                  .least_loss = is_steady ? margin / 2 : margin,
                  .fewest_runs = is_steady ? 3 : kPointsInLevel,
                  .fewest_for_decline = is_steady ? kFewestRunsForTrend : 20};
  std::vector<double> noises;
  for (const Track& track : tracks) {
    Series series = series_of(track, figure, key);
    if (series.empty()) continue;
    if (noises.size() < kGpusForNoise) {
      if (const auto noise = run_to_run_noise(series)) noises.push_back(*noise);
    }
    result.gpus.push_back(std::move(series));
  }
  result.noise = noises.empty() ? margin / 3 : std::max(margin / 20, median(noises));
  return result;
}

}  // namespace

Trouble Drifting::trouble(TroubleKind kind, Blame blames, Points points, double loss) const {
  return {.kind = kind,
          .blames = blames,
          .where = points.back().stay,
          .stays = stays_of(points),
          .figure = figure,
          .symptoms = {name_of(*key)},
          .since = points.front().reading->time,
          .gravity = share_of(loss),
          .is_about_speed = true};
}

void find_drift(const Record& record, Troubles& troubles) {
  // A question about one card is asked of many, night after night.
  constexpr size_t kFewestChances = 100'000;
  Changes changes;
  for (const auto& [kind, tracks] : tracks_of(record)) {
    for (const auto& [id, key] : record.figures) {
      if (counts_faults(key->unit)) continue;
      Drifting figure = drifting(id, *key, tracks);
      const size_t chances = std::max(kFewestChances, tracks.size() * record.figures.size());
      // A busy host gives dips that are far deeper than normal noise would.
      const double for_dips = key->steadiness == Steadiness::kSteady ? 1 : 1.5;
      figure.least_sigmas = for_dips * sigmas_for(chances, chances);
      find_steps(figure, changes, record.latest_run, troubles);
      OwnLosses(figure, troubles).find_all();
    }
  }
}

}  // namespace gpuqual::history
