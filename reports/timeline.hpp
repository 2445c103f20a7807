// When things happened in a run. However long it was, its samples are thinned to a fixed number
// of slices, each of which keeps its extremes, so that no peak and no dip is lost.
#pragma once

#include "core/judge/run.hpp"

namespace gpuqual {

struct SensorReading {
  double time = 0;
  double value = 0;
};

struct Extremes {
  SensorReading low;
  SensorReading high;

  void add(const SensorReading& reading);
};

struct SensorTrace {
  std::map<int, Extremes> slices;  // only those with a reading
  Extremes overall;
  size_t samples = 0;
};

struct GpuTrace {
  std::map<std::string, SensorTrace> sensors;
  std::map<int, SleepState> deepest_sleep;  // by slice
};

struct Timeline {
  Timeline(const Run& run, const Replay& replay);

  int slice_count = 0;
  double slice_seconds = 0;
  std::map<int, GpuTrace> gpus;
};

// The part of `span` that lies within the run, whatever a journal says.
TimeSpan within(const Run& run, TimeSpan span);

// What the formats are made from. The timeline costs a replay, so it is made once, and on demand.
class ReportSource {
 public:
  ReportSource(const Run& run, Replay replay) : run(run), replay(std::move(replay)) {}

  const Timeline& timeline() const;

  const Run& run;
  const Replay replay;

 private:
  mutable std::optional<Timeline> timeline_;
};

}  // namespace gpuqual
