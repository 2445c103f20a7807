#include "runner/supervisor/sensor_watch.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/base/json.hpp"

namespace gpuqual {
namespace {

constexpr Seconds kSamplePeriod = 250ms;
constexpr double kEvidenceSeconds = 10;

}  // namespace

void SensorWatch::refresh() {
  refresh_wanted_ = true;
  advance();
}

void SensorWatch::advance() {
  if (unanswered_) {
    if (hung_ || waited_.elapsed() < kMonitorPatience) return;
    hung_ = true;
    return recorder_.report(kind::kSmiHang, gpu_.pci,
                            fmt::format("reading the sensors of GPU {} has blocked for {:g} s",
                                        gpu_.index, kMonitorPatience.count()));
  }
  if (std::exchange(refresh_wanted_, false) || since(last_sample_) >= kSamplePeriod) ask();
}

void SensorWatch::ask() {
  last_sample_ = Clock::now();
  unanswered_ = true;
  waited_.restart();
  monitor_.post(gpu_.index, request::WatchSensors(), [this](const Answer<Sample>& answer) {
    unanswered_ = false;
    hung_ = false;
    if (answer.value) return take_sample(*answer.value);
    if (!monitor_.stopped() && !std::exchange(failed_, true))
      recorder_.report(kind::kNoTelemetry, gpu_.pci, answer.error);
  });
}

void SensorWatch::take_sample(Sample sample) {
  if (sample.sensors.empty() && !sample.sleep_state) return;
  sample.time = recorder_.now();
  recorder_.record(sample);
  recent_.push_back(sample);
  while (recent_.front().time < sample.time - kEvidenceSeconds) recent_.pop_front();
}

}  // namespace gpuqual
