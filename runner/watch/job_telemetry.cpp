#include "runner/watch/job_telemetry.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "core/judge/watch/job_sensors.hpp"
#include "monitor/client/power_reading.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::watch {
namespace {

Seconds own_cpu_time() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

}  // namespace

std::vector<Gpu> sensed_gpus(const std::vector<Gpu>& gpus) {
  std::vector<Gpu> first = gpus;
  std::erase_if(first, [&](const Gpu& gpu) { return !is_first_listed(gpu, gpus); });
  return first;
}

JobTelemetry::JobTelemetry(Inventory& node, const std::vector<Gpu>& gpus, std::optional<int> leader,
                           Seconds timeout, MonitorLink& monitor, Recorder& recorder)
    : node_(node),
      monitor_(monitor),
      recorder_(recorder),
      probe_(gpus, leader, monitor),
      judge_(sensed_gpus(gpus), timeout.count()) {
  for (const Gpu& gpu : judge_.gpus()) {
    Device& device = devices_.emplace_back(
        Device{gpu, SensorWatch(gpu, monitor, recorder), RasWatch(gpu, monitor, recorder)});
    device.sensors.sample_on_request_only();
    device.sensors.on_sample([this](Sample& sample) {
      probe_.annotate(sample);
      judge_.add(sample);
    });
  }
}

// A GPU that was suspended when the watch began has not shown its power cap.
void JobTelemetry::note_first_use(const Gpu& gpu) {
  if (std::ranges::none_of(devices_, &Device::was_used)) {
    monitor_.post(gpu.index, request::ReadVersions(), [this](const Answer<TextMap>& answer) {
      if (answer.value) recorder_.record(VersionsSeen{*answer.value});
    });
  }
  const auto has_its_cap = [&](const Gpu& die) {
    return die.package == gpu.package && die.power_cap_w;
  };
  if (std::ranges::any_of(node_.gpus, has_its_cap)) return;
  std::vector<Gpu> package = node_.gpus;
  std::erase_if(package, [&](const Gpu& die) { return die.package != gpu.package; });
  read_power_settings(package, monitor_);
  for (const Gpu& die : package) *std::ranges::find(node_.gpus, die.index, &Gpu::index) = die;
  judge_.update(node_.gpus);
  recorder_.record(describe_node(node_));
}

// Reading a sensor wakes an AMD GPU, so only those are read that the job keeps awake anyway.
void JobTelemetry::follow_use(Device& device) {
  const bool is_in_use = probe_.is_in_use(device.gpu.index);
  const auto shares_meter = [&](const Device& other) {
    return other.gpu.package == device.gpu.package && probe_.is_in_use(other.gpu.index);
  };
  const bool is_quiet = device.gpu.is_amd() && std::ranges::none_of(devices_, shares_meter);
  if (std::exchange(device.is_quiet, is_quiet) != is_quiet) {
    monitor_.post(device.gpu.index, request::SetQuiet{.quiet = is_quiet});
  }
  if (is_in_use && !device.was_used) note_first_use(device.gpu);
  device.was_used = device.was_used || is_in_use;
  if (is_quiet && judge_.history(device.gpu.index).has_process()) {
    const Sample left{device.gpu.index, recorder_.now(), {{sensor::kProcesses, 0}}};
    recorder_.record(left);
    judge_.add(left);
  }
  device.sensors.refresh();
}

// The steps are uneven, so that a job's own rhythm cannot hide between them.
void JobTelemetry::plan_next_look(Seconds cost) {
  constexpr double kGoldenRatio = 0.6180339887;
  constexpr double kSecondsOfCloseLooks = 300;
  constexpr double kMostShareOfCore = 0.01;
  constexpr double kLongestStep = 4;
  jitter_ = std::fmod(jitter_ + kGoldenRatio, 1);
  const double usual = recorder_.now() < kSecondsOfCloseLooks ? 0.4 : 1.5;
  const double step = std::clamp(cost.count() / kMostShareOfCore, usual, kLongestStep);
  next_look_ = recorder_.now() + step * (0.75 + jitter_ / 2);
}

bool JobTelemetry::advance() {
  monitor_.receive();
  const bool is_due = recorder_.now() >= next_look_;
  if (is_due) {
    const Seconds before = own_cpu_time();
    probe_.look(recorder_.now());
    plan_next_look(own_cpu_time() - before);
  }
  for (Device& device : devices_) {
    if (is_due) follow_use(device);
    device.sensors.advance();
    if (device.was_used) device.counters.advance();
  }
  return is_due;
}

std::vector<Sample> JobTelemetry::recent_samples(int gpu) const {
  const auto is_it = [&](const Device& device) { return device.gpu.index == gpu; };
  return std::ranges::find_if(devices_, is_it)->sensors.recent_samples();
}

}  // namespace gpuqual::watch
