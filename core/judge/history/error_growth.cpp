// Counts of errors and of retired pages that keep rising.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/history/series.hpp"
#include "core/judge/history/trouble.hpp"

namespace gpuqual::history {
namespace {

constexpr int64_t kGrowthCountsFor = 90 * kDay;
// Over a hundred a day, for all of that time.
constexpr double kMostEverydayFaults = 10'000;

struct Growth {
  Series series;
  double total = 0;
  size_t rises = 0;
  int64_t since = 0;
};

// A reboot clears the counts of errors, so only rises are added up. Retired pages stay with a card.
Growth growth_of(Series series, const FigureKey& key) {
  Growth growth{std::move(series)};
  const Series& points = growth.series;
  double highest = points.front().value;
  for (size_t i = 1; i < points.size(); ++i) {
    const bool is_lasting = key.unit == "pages";
    const double rise = points[i].value - (is_lasting ? highest : points[i - 1].value);
    highest = std::max(highest, points[i].value);
    if (rise <= 0 || (points[i].has_moved && !is_lasting)) continue;
    if (points.back().reading->time - points[i].reading->time > kGrowthCountsFor) continue;
    if (growth.rises++ == 0) growth.since = points[i - 1].reading->time;
    growth.total += rise;
  }
  return growth;
}

// Healthy memory corrects an error or retires a page now and then, and healthy links replay.
bool is_alarming(const Growth& growth, const FigureKey& key, double usual_total) {
  if (key.unit == "pages") return growth.rises >= 4 || growth.total >= 10;
  if (key.name.find("uncorrectable") != std::string::npos) return growth.rises >= 2;
  if (growth.total < 10 * usual_total) return false;
  if (counts_everyday_faults(key.unit)) return growth.total >= kMostEverydayFaults;
  const bool is_frequent = growth.rises >= 8 && 3 * growth.rises >= growth.series.size();
  return (is_frequent && growth.total >= 20) || (growth.rises >= 3 && growth.total >= 100) ||
         growth.total >= 1000;
}

Trouble trouble_of(const Growth& growth, int figure, const FigureKey& key) {
  const Stay* where = growth.series.back().stay;
  const std::string name = lower_case(key.of->check + key.name);
  const bool is_of_link = name.find("pcie") != std::string::npos;
  return {.kind = TroubleKind::kGrowingErrors,
          .blames = where->is_node() ? Blame::kNode
                    : is_of_link     ? Blame::kCardOrSlot
                                     : Blame::kCard,
          .where = where,
          .stays = stays_of(growth.series),
          .charted = stays_of(growth.series),
          .figure = figure,
          .symptoms = {name_of(key)},
          .since = growth.since,
          .message = fmt::format("{} has grown by {:.0f} since {}, in {}, and is now {:.0f}.",
                                 name_of(key), growth.total, day_of(growth.since),
                                 counted(growth.rises, "rise"), growth.series.back().value),
          .gravity = key.unit == "pages" ? 1.5 : 1.2};
}

}  // namespace

void find_growing_errors(const Record& record, Troubles& troubles) {
  for (const auto& [kind, tracks] : tracks_of(record)) {
    for (const auto& [figure, key] : record.figures) {
      if (!counts_faults(key->unit)) continue;
      std::vector<Growth> gpus;
      for (const Track& track : tracks) {
        Series series = series_of(track, figure, *key);
        if (!series.empty()) gpus.push_back(growth_of(std::move(series), *key));
      }
      // The partitions of a card can share its counters, so a few GPUs say nothing of the usual.
      std::set<std::string> cards;
      for (const Growth& growth : gpus) cards.insert(growth.series.back().stay->card);
      const double usual = cards.size() < 3 ? 0 : median(list_of<double>(gpus, &Growth::total));
      for (const Growth& growth : gpus) {
        if (is_alarming(growth, *key, usual)) troubles.push_back(trouble_of(growth, figure, *key));
      }
    }
  }
}

}  // namespace gpuqual::history
