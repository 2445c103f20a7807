#include "monitor/sources/sensors.hpp"

#include "core/node/sysfs.hpp"

namespace gpuqual::monitor {
namespace {

// Some firmware gives 0 for a limit.
Reading thermal_margin(Reading celsius, Reading critical) {
  constexpr double kLowestCredibleLimit = 60;
  return celsius && critical >= kLowestCredibleLimit ? Reading(*critical - *celsius) : std::nullopt;
}

SleepState sleep_state_at(const Gpu& gpu, double clock_mhz) {
  if (clock_mhz < kDeepSleepBelowMhz) return SleepState::kDeepSleep;
  return clock_mhz < kLowClockShare * gpu.max_clock_mhz ? SleepState::kLowClock : SleepState::kNone;
}

}  // namespace

TextMap Sensors::versions() const {
  TextMap all;
  for (const auto& source : sources_) all.merge(source->versions());
  return all;
}

std::string Sensors::await_source() const {
  for (const auto& source : sources_) source->await_start();
  return versions().at(kSensorSourceKey);
}

// Vega's deep sleep shows in the measured clock alone, while its lowest level stays in force.
Reading Sensors::engine_mhz(const Gpu& gpu) const {
  const Reading level = read(gpu, Quantity::kEngineLevel);
  const Reading measured = read(gpu, Quantity::kEngineClock);
  return !level || (measured && *measured < kDeepSleepBelowMhz) ? measured : level;
}

Sample Sensors::sample_quietly(const Gpu& gpu) {
  Sample sample{.gpu = gpu.index};
  if (read_text(sysfs::pci_device(gpu.pci) / "power/runtime_status") == "suspended") {
    sample.sleep_state = SleepState::kRuntimeSuspend;
  }
  return sample;
}

Sample Sensors::sample(const Gpu& gpu) const {
  using enum Quantity;
  Sample sample = sample_quietly(gpu);
  // The device's files give the first partition's clock, whatever that of the others.
  if (sample.sleep_state || gpu.partition > 0) return sample;

  const auto record = [&](const char* name, Reading value) {
    if (value) sample.sensors[name] = *value;
  };
  const Reading clock = engine_mhz(gpu);
  record(sensor::kEngineClock, clock);
  if (clock) sample.sleep_state = sleep_state_at(gpu, *clock);
  record(sensor::kMemoryClock, read(gpu, kMemoryClock));
  // The second die of an MI250 has no meter, and some drivers give 0 for it.
  if (const Reading watts = read(gpu, kPower); watts > 0.0) record(sensor::kPower, watts);
  record(sensor::kBusy, read(gpu, kBusy));
  record(sensor::kMemoryBusy, read(gpu, kMemoryBusy));

  const Reading junction = read(gpu, kJunctionTemperature);
  const Reading memory = read(gpu, kMemoryTemperature);
  record(sensor::kTemperature, junction ? junction : read(gpu, kEdgeTemperature));
  record(sensor::kMemoryTemperature, memory);
  // The edge has no margin, since Vega's limit for it is only a target.
  const Reading of_junction = thermal_margin(junction, read(gpu, kCriticalJunctionTemperature));
  const Reading of_memory = thermal_margin(memory, read(gpu, kCriticalMemoryTemperature));
  record(sensor::kThermalMargin, of_junction && of_memory ? std::min(of_junction, of_memory)
                                                          : std::max(of_junction, of_memory));
  if (const auto throttle = first(&SensorSource::throttle, gpu)) {
    record(sensor::kThermalThrottle, throttle->thermal);
    record(sensor::kPowerThrottle, throttle->power);
  }
  const bool is_whole = clock && sample.sensor(sensor::kTemperature);
  if (!is_whole && first(&SensorSource::reads_fail, gpu) == true) record(sensor::kReadFailure, 1);
  return sample;
}

}  // namespace gpuqual::monitor
