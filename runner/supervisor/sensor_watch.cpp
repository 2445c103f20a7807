#include "runner/supervisor/sensor_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/json.hpp"
#include "core/judge/heat.hpp"
#include "core/node/sysfs.hpp"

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
  const bool is_due = is_periodic_ && since(last_sample_) >= kSamplePeriod;
  if (std::exchange(refresh_wanted_, false) || is_due) ask();
}

void SensorWatch::report_once(const FindingKind& kind, const std::string& what, Severity severity) {
  if (!reported_.emplace(kind, severity).second) return;
  recorder_.record(make_finding(
      kind, gpu_.device_pci(),
      fmt::format("GPU {}, {:.1f} s into the run: {}", gpu_.index, recorder_.now(), what),
      severity));
}

// By files of the kernel's own, which never block.
void SensorWatch::judge_device() {
  const sysfs::Path device = sysfs::pci_device(gpu_.device_pci());
  std::error_code ignored;
  const bool is_on_bus = exists(device, ignored);
  if (std::exchange(was_on_bus_, is_on_bus) && !is_on_bus) {
    is_dead_ = true;
    report_once(kind::kDeviceLost, "it has left the PCI bus", Severity::kFail);
  } else if (sysfs::has_failed_to_resume(device)) {
    is_dead_ = true;
    report_once(kind::kResumeFailed,
                "its power/runtime_status is 'error', so the kernel refuses every use of it",
                Severity::kFail);
  }
}

void SensorWatch::judge_sample(const Sample& sample) {
  if (const auto heat = critical_heat(sample)) {
    report_once(kind::kThermal, *heat, Severity::kFail);
  } else if (const auto throttling = thermal_throttling(sample);
             throttling && !reported_.contains({kind::kThermal, Severity::kFail})) {
    report_once(kind::kThermal, *throttling, Severity::kWarn);
  }
  if (!sample.sensor(sensor::kReadFailure)) return;
  judge_device();
  if (!is_dead_) {
    report_once(kind::kSensorFailure, "the driver keeps failing to read its temperature or clock",
                Severity::kFail);
  }
}

void SensorWatch::ask() {
  judge_device();
  last_sample_ = Clock::now();
  unanswered_ = true;
  waited_.restart();
  monitor_.post(gpu_.index, request::WatchSensors(), [this](const Answer<Sample>& answer) {
    unanswered_ = false;
    hung_ = false;
    if (answer.value) return take_sample(*answer.value);
    if (!monitor_.stopped() && !monitor_.was_suspended() && !std::exchange(failed_, true))
      recorder_.report(kind::kNoTelemetry, gpu_.pci, answer.error);
  });
}

void SensorWatch::take_sample(Sample sample) {
  if (sample.sensors.empty() && !sample.sleep_state) return;
  sample.time = recorder_.now();
  if (hook_) hook_(sample);
  recorder_.record(sample);
  judge_sample(sample);
  recent_.push_back(sample);
  while (recent_.front().time < sample.time - kEvidenceSeconds) recent_.pop_front();
}

}  // namespace gpuqual
