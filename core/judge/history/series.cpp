#include "core/judge/history/series.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <tuple>

#include "core/base/lists.hpp"
#include "core/base/statistics.hpp"

namespace gpuqual::history {
namespace {

std::vector<Points> stretches_of(Points points) {
  std::vector<Points> stretches;
  size_t first = 0;
  for (size_t i = 1; i <= points.size(); ++i) {
    if (i < points.size() && !points[i].follows_break) continue;
    stretches.push_back(points.subspan(first, i - first));
    first = i;
  }
  return stretches;
}

struct WeightedSlope {
  double slope = 0;
  double weight = 0;
};

// Takes linear time.
double weighted_median(std::vector<WeightedSlope> slopes) {
  const auto weight_of = [](auto first, auto end) {
    return std::accumulate(first, end, 0.0,
                           [](double sum, const WeightedSlope& one) { return sum + one.weight; });
  };
  auto first = slopes.begin();
  auto end = slopes.end();
  for (double wanted = weight_of(first, end) / 2; end - first > 1;) {
    const auto middle = first + (end - first) / 2;
    std::ranges::nth_element(first, middle, end, {}, &WeightedSlope::slope);
    const double below = weight_of(first, middle);
    if (below >= wanted) {
      end = middle;
    } else {
      wanted -= below;
      first = middle;
    }
  }
  return first->slope;
}

// A warm week moves several runs alike, so they are worth fewer than their number.
double widening_for_memory(const std::vector<double>& residuals, double noise) {
  double products = 0;
  double squares = 0;
  double last = 0;
  for (const double residual : residuals) {
    const double tamed = std::clamp(residual, -2 * noise, 2 * noise);
    products += tamed * last;
    squares += tamed * tamed;
    last = tamed;
  }
  const double correlation = squares > 0 ? std::clamp(products / squares, 0.0, 0.8) : 0;
  return std::sqrt((1 + correlation) / (1 - correlation));
}

}  // namespace

std::map<std::string, std::vector<Track>> tracks_of(const Record& record) {
  std::map<std::tuple<std::string, std::string, int, int>, Track> by_gpu;
  for (const Stay& stay : record.stays) {
    for (size_t i = 0; i < stay.readings.size(); ++i) {
      by_gpu[{stay.kind, stay.is_node() ? stay.host : stay.card, stay.seat.die, stay.partition}]
          .entries.push_back({&stay, i});
    }
  }
  std::map<std::string, std::vector<Track>> tracks;
  for (auto& [gpu, track] : by_gpu) {
    std::vector<Track::Entry>& entries = track.entries;
    std::ranges::stable_sort(entries, {}, [](const Track::Entry& entry) {
      return entry.stay->readings[entry.reading].time;
    });
    for (size_t i = 1; i < entries.size(); ++i) {
      const bool has_moved = entries[i].stay->place != entries[i - 1].stay->place;
      entries[i].place = entries[i - 1].place + (has_moved ? 1 : 0);
    }
    tracks[std::get<0>(gpu)].push_back(std::move(track));
  }
  return tracks;
}

Series series_of(const Track& track, int figure, const FigureKey& key) {
  const bool is_count = counts_faults(key.unit);
  Series series;
  int place = 0;
  for (const Track::Entry& entry : track.entries) {
    const std::span<const float> values = entry.stay->values_of(figure);
    if (values.empty() || std::isnan(values[entry.reading])) continue;
    if (entry.place != place && key.steadiness != Steadiness::kSteady && !is_count) series.clear();
    if (series.empty()) series.reserve(track.entries.size());
    const bool has_moved = !series.empty() && entry.place != place;
    const double value = values[entry.reading];
    const double logarithm = std::log(std::max(value, 1e-30));
    series.push_back({entry.stay, &entry.stay->readings[entry.reading], value,
                      key.better == Better::kHigher ? -logarithm : logarithm, has_moved,
                      has_moved});
    place = entry.place;
  }
  return series;
}

Stays stays_of(Points points) {
  Stays stays;
  for (const Point& point : points) {
    if (std::ranges::find(stays, point.stay) == stays.end()) stays.push_back(point.stay);
  }
  return stays;
}

double level_of(Points points) { return median(list_of<double>(points, &Point::slowness)); }

double value_of(Points points) { return median(list_of<double>(points, &Point::value)); }

std::optional<double> run_to_run_noise(Points points) {
  std::vector<double> moves;
  for (size_t i = 1; i < points.size(); ++i) {
    if (!points[i].follows_break) moves.push_back(points[i].slowness - points[i - 1].slowness);
  }
  if (moves.size() < 3) return std::nullopt;
  return kSigmasPerMad * median_absolute_deviation(std::move(moves)) / std::numbers::sqrt2;
}

Jump::Jump(Points points, size_t first_after) {
  size_t first = first_after - 1;
  while (first > 0 && first_after - first < kPointsInLevel && !points[first].follows_break) --first;
  size_t end = first_after + 1;
  while (end < points.size() && end - first_after < kPointsInLevel && !points[end].follows_break) {
    ++end;
  }
  before = points.subspan(first, first_after - first);
  after = points.subspan(first_after, end - first_after);
}

double Jump::size() const {
  const double between_levels = level_of(after) - level_of(before);
  const double at_once = 2 * (after.front().slowness - before.back().slowness);
  return std::clamp(between_levels, std::min(0.0, at_once), std::max(0.0, at_once));
}

double Jump::error() const {
  constexpr double kMedianOverMean = 1.25;
  return kMedianOverMean *
         std::sqrt(1 / static_cast<double>(before.size()) + 1 / static_cast<double>(after.size()));
}

double rough_loss(Points points) {
  double loss = 0;
  for (const Points stretch : stretches_of(points)) {
    const size_t third = (stretch.size() + 2) / 3;
    // The runs of long ago are sparse, and a third of all can reach almost to the present.
    const double first = std::min(level_of(stretch.first(third)),
                                  level_of(stretch.first(std::min<size_t>(third, 3))));
    loss += 1.5 * (level_of(stretch.last(third)) - first);
  }
  return loss;
}

// The slope is the median of those between all pairs of points, after Theil and Sen. A pair weighs
// as much as it is far apart, so that a few old runs count against many recent ones.
Ramp fit_ramp(Points points, double least_noise) {
  const auto time_of = [&](const Point& point) {
    return static_cast<double>(point.reading->time - points.front().reading->time);
  };
  const std::vector<Points> stretches = stretches_of(points);
  std::vector<WeightedSlope> slopes;
  double leverage = 0;
  double span = 0;
  for (const Points stretch : stretches) {
    span += time_of(stretch.back()) - time_of(stretch.front());
    for (size_t i = 0; i < stretch.size(); ++i) {
      for (size_t j = i + 1; j < stretch.size(); ++j) {
        const double apart = time_of(stretch[j]) - time_of(stretch[i]);
        if (apart > 0)
          slopes.push_back({(stretch[j].slowness - stretch[i].slowness) / apart, apart});
        leverage += apart * apart / static_cast<double>(stretch.size());
      }
    }
  }
  if (slopes.empty()) return {};
  const double slope = weighted_median(std::move(slopes));
  std::vector<double> residuals;
  for (const Points stretch : stretches) {
    const auto levels = list_of<double>(
        stretch, [&](const Point& point) { return point.slowness - slope * time_of(point); });
    const double level = median(levels);
    for (const double own : levels) residuals.push_back(own - level);
  }
  const double noise = std::max(least_noise, kSigmasPerMad * median_absolute_deviation(residuals));
  return {slope * span,
          slope * std::sqrt(leverage) / (noise * widening_for_memory(residuals, noise))};
}

}  // namespace gpuqual::history
