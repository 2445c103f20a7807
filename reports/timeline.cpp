#include "reports/timeline.hpp"

#include <algorithm>
#include <cmath>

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
  replay([&](const Event& event) {
    const auto* sample = std::get_if<Sample>(&event.body);
    if (sample == nullptr) return;
    const double time = std::clamp(event.time, 0.0, run.seconds);
    const int slice = std::min(static_cast<int>(time / slice_seconds), slice_count - 1);
    add_to_slice(gpus[sample->gpu], slice, *sample, time);
  });
}

TimeSpan within(const Run& run, TimeSpan span) {
  const double begin = std::clamp(span.begin, 0.0, run.seconds);
  return {begin, std::clamp(begin + (span.end - span.begin), begin, run.seconds)};
}

const Timeline& ReportSource::timeline() const {
  if (!timeline_) timeline_.emplace(run, replay);
  return *timeline_;
}

}  // namespace gpuqual
