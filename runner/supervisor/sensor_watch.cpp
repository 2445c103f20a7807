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
    return recorder_.report("smi-hang", gpu_.pci,
                            fmt::format("reading the sensors of GPU {} has blocked for {:g} s",
                                        gpu_.index, kMonitorPatience.count()));
  }
  if (std::exchange(refresh_wanted_, false) || since(last_sample_) >= kSamplePeriod) ask();
}

void SensorWatch::ask() {
  last_sample_ = Clock::now();
  unanswered_ = true;
  waited_.restart();
  monitor_.post("watch", gpu_.index, nullptr, [this](const Json& reply) {
    unanswered_ = false;
    hung_ = false;
    if (reply.contains("value")) return take_sample(reply["value"]);
    if (!monitor_.stopped() && !std::exchange(failed_, true))
      recorder_.report("no-telemetry", gpu_.pci, reply.at("error"));
  });
}

void SensorWatch::take_sample(const Json& value) {
  Sample sample = value;
  if (sample.sensors.empty() && !sample.sleep_state) return;
  sample.time = recorder_.now();
  recorder_.record(sample);
  recent_.push_back(sample);
  while (recent_.front().time < sample.time - kEvidenceSeconds) recent_.pop_front();
}

}  // namespace gpuqual
