#include "runner/repro/command_telemetry.hpp"

#include <algorithm>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/lists.hpp"
#include "core/node/gpu_users.hpp"
#include "core/node/sysfs.hpp"
#include "monitor/client/power_reading.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/watch/job_telemetry.hpp"

namespace gpuqual::repro {

CommandTelemetry::CommandTelemetry(const Inventory& node, const std::vector<Gpu>& gpus,
                                   Recorder& recorder)
    : recorder_(recorder), all_gpus_(gpus) {
  monitor_.post(std::nullopt, request::AdoptInventory{.node = node});
  for (const Gpu& gpu : gpus) {
    const bool can_suspend =
        gpu.is_amd() && read_text(sysfs::pci_device(gpu.device_pci()) / "power/control") == "auto";
    gpus_.push_back({gpu, SensorWatch(gpu, monitor_, recorder), can_suspend});
  }
}

void CommandTelemetry::set_quiet(Watched& watched, bool quiet) {
  if (std::exchange(watched.is_quiet, quiet) == quiet) return;
  monitor_.post(watched.gpu.index, request::SetQuiet{.quiet = quiet});
  watched.sensors.sample_soon();
}

void CommandTelemetry::advance() {
  monitor_.receive();
  for (Watched& watched : gpus_) watched.sensors.advance();
}

void CommandTelemetry::advance_in_gap() {
  for (Watched& watched : gpus_) set_quiet(watched, true);
  advance();
}

void CommandTelemetry::follow(int pid) {
  probe_.emplace(all_gpus_, pid, monitor_);
  judge_.emplace(watch::sensed_gpus(all_gpus_), 0);
  for (Watched& watched : gpus_) {
    watched.sensors.on_sample([this](Sample& sample) {
      probe_->annotate(sample);
      judge_->add(sample);
    });
  }
}

std::optional<std::string> CommandTelemetry::stuck_for(Seconds time) const {
  const auto is_busy = [&](const Gpu& gpu) {
    const watch::GpuHistory& history = judge_->history(gpu.index);
    return history.has_process() && !history.window().empty() && history.window().back().is_used;
  };
  for (const Gpu& gpu : judge_->gpus()) {
    const watch::GpuHistory& history = judge_->history(gpu.index);
    const std::optional<watch::Stall>& stall = history.stalls().current();
    if (!stall || !stall->is_stuck() || stall->seconds() < time.count()) continue;
    // A thread that spins may compute on the CPU, and one that waits may wait for another GPU.
    if (stall->is_pinned ||
        (stall->is_likely_hang() && std::ranges::none_of(judge_->gpus(), is_busy)))
      return describe_hang(gpu, *stall);
  }
  return std::nullopt;
}

void CommandTelemetry::look_at_command() {
  constexpr double kSecondsBetweenLooks = 0.5;
  if (!probe_ || recorder_.now() < next_look_) return;
  next_look_ = recorder_.now() + kSecondsBetweenLooks;
  probe_->look(recorder_.now());
  // Reading a cap wakes a GPU, so it waits until one is needed.
  for (const Gpu& gpu : judge_->gpus()) {
    const std::optional<watch::Stall>& stall = judge_->history(gpu.index).stalls().current();
    if (!stall || !stall->is_pinned || std::exchange(has_read_caps_, true)) continue;
    read_power_settings(all_gpus_, monitor_);
    judge_->update(all_gpus_);
  }
}

void CommandTelemetry::advance_in_command() {
  look_at_command();
  for (Watched& watched : gpus_) {
    set_quiet(watched, watched.can_suspend && read_gpu_users(watched.gpu).empty());
  }
  advance();
}

std::vector<Sample> CommandTelemetry::read_for_evidence() {
  for (Watched& watched : gpus_) {
    set_quiet(watched, false);
    watched.sensors.refresh();
  }
  const auto is_read = [](const Watched& watched) { return watched.sensors.is_up_to_date(); };
  while (!interruption() && !std::ranges::all_of(gpus_, is_read)) {
    monitor_.receive(20ms);
    advance();
  }
  std::vector<Sample> samples;
  for (const Watched& watched : gpus_) {
    const std::vector<Sample> own = watched.sensors.recent_samples();
    samples.insert(samples.end(), own.begin(), own.end());
  }
  return samples;
}

void IdleStretches::add(const Sample& sample) {
  const std::optional<double> busy = sample.sensor(sensor::kBusy);
  if (sample.time < began_ || (!busy && sample.sleep_state != SleepState::kRuntimeSuspend)) return;
  Stretches& own = by_gpu_[sample.gpu];
  if (busy.value_or(0) == 0) return;
  own.longest = std::max(own.longest, sample.time - own.last_load.value_or(began_));
  own.last_load = sample.time;
}

std::vector<IdleStretches::Stretches> IdleStretches::of_used_gpus() const {
  const auto is_unused = [](const Stretches& own) { return !own.last_load; };
  std::vector<Stretches> all = values_of(by_gpu_);
  if (!std::ranges::all_of(all, is_unused)) std::erase_if(all, is_unused);
  return all;
}

std::optional<Seconds> IdleStretches::last(double ended) const {
  std::optional<Seconds> longest;
  for (const Stretches& own : of_used_gpus()) {
    longest = std::max(longest.value_or(0s), Seconds(ended - own.last_load.value_or(began_)));
  }
  return longest;
}

std::optional<Seconds> IdleStretches::longest(double ended) const {
  std::optional<Seconds> longest = last(ended);
  for (const Stretches& own : of_used_gpus()) longest = std::max(*longest, Seconds(own.longest));
  return longest;
}

}  // namespace gpuqual::repro
