// One figure of one GPU over time, wherever its card sat, and the statistics of such a series.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "core/judge/history/record.hpp"

namespace gpuqual::history {

// Every reading of one GPU, or of one node, by time.
struct Track {
  struct Entry {
    const Stay* stay = nullptr;
    size_t reading = 0;
    int place = 0;  // another number after each move
  };

  std::vector<Entry> entries;

  const Stay& latest() const { return *entries.back().stay; }
};

// By the kind of GPU or node.
std::map<std::string, std::vector<Track>> tracks_of(const Record& record);

struct Point {
  const Stay* stay = nullptr;
  const Reading* reading = nullptr;
  double value = 0;
  double slowness = 0;  // a logarithm, so that 0.01 more is about 1% slower
  bool has_moved = false;
  bool follows_break = false;  // a move or a step: its level says nothing of the one before
};

using Series = std::vector<Point>;
using Points = std::span<const Point>;

// A figure that depends on the slot begins anew at each move.
Series series_of(const Track& track, int figure, const FigureKey& key);

// Those of its points, each once.
Stays stays_of(Points points);

inline double share_of(double slowness) { return -std::expm1(-slowness); }

// A level is the median of at most so many points.
constexpr size_t kPointsInLevel = 5;

double level_of(Points points);
double value_of(Points points);
inline Points first_few(Points points) {
  return points.first(std::min(points.size(), kPointsInLevel));
}
inline Points last_few(Points points) {
  return points.last(std::min(points.size(), kPointsInLevel));
}

// The standard deviation from one run to the next. Steps and trends hardly move it.
std::optional<double> run_to_run_noise(Points points);

// The points on either side of a moment, as far as the nearest breaks.
struct Jump {
  Points before;
  Points after;

  Jump(Points points, size_t first_after);

  // A steady decline also has a higher level after, but little of it comes at once.
  double size() const;
  // The standard error of the size, where that of a point is 1.
  double error() const;
};

struct Ramp {
  double loss = 0;  // over all its points, without what the breaks added
  double sigmas = 0;
};

// Roughly what a ramp would show within the stretches between breaks, at far less cost.
double rough_loss(Points points);

// A line that wild points do not tilt, with a level of its own after each break.
Ramp fit_ramp(Points points, double least_noise);

}  // namespace gpuqual::history
