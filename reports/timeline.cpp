#include "reports/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "core/judge/outcomes.hpp"

namespace gpuqual {
namespace {

void add_to_slice(GpuTrace& trace, int slice, const Sample& sample, double time) {
  for (const auto& [name, value] : sample.sensors) {
    if (!std::isfinite(value)) continue;
    const SensorReading reading{time, value};
    SensorTrace& sensor = trace.sensors[name];
    sensor.slices.try_emplace(slice, Extremes{reading, reading}).first->second.add(reading);
    if (sensor.samples++ == 0) sensor.overall = {reading, reading};
    sensor.overall.add(reading);
  }
  if (sample.sleep_state) {
    SleepState& deepest = trace.deepest_sleep[slice];
    deepest = std::max(deepest, *sample.sleep_state);
  }
}

}  // namespace

void Extremes::add(const SensorReading& reading) {
  if (reading.value < low.value) low = reading;
  if (reading.value > high.value) high = reading;
}

Timeline::Timeline(const Run& run, const Replay& replay)
    : slice_count(run.node.gpus.size() > 16 ? 200 : 500),
      slice_seconds(std::max(run.seconds, 1e-3) / slice_count) {
  std::map<CaseKey, double> started;
  const auto add_span = [&](const Result& result, double otherwise) {
    const auto start = started.extract(key_of(result));
    const double begin = std::clamp(start ? start.mapped() : otherwise, 0.0, run.seconds);
    spans.push_back({begin, std::clamp(begin + result.seconds, begin, run.seconds)});
  };
  replay([&](const Event& event) {
    if (const auto* sample = std::get_if<Sample>(&event.body)) {
      const double time = std::clamp(event.time, 0.0, run.seconds);
      const int slice = std::min(static_cast<int>(time / slice_seconds), slice_count - 1);
      add_to_slice(gpus[sample->gpu], slice, *sample, time);
    } else if (const auto* check = std::get_if<CheckStarted>(&event.body)) {
      started[key_of(*check)] = event.time;
    } else if (const auto* result = std::get_if<Result>(&event.body)) {
      add_span(*result, event.time - result->seconds);
    }
  });
  // Closing a run adds results that no event stands for.
  while (spans.size() < run.results.size()) add_span(run.results[spans.size()], run.seconds);
}

const Timeline& ReportSource::timeline() const {
  if (!timeline_) timeline_.emplace(run, replay);
  return *timeline_;
}

}  // namespace gpuqual
