// A GPU's readings, each from the first source that has it.
#pragma once

#include "core/model/telemetry.hpp"
#include "monitor/sources/sensor_source.hpp"

namespace gpuqual::monitor {

class Sensors {
 public:
  explicit Sensors(SensorSources sources) : sources_(std::move(sources)) {}

  TextMap versions() const;
  Inventory inventory(const Profiles& profiles) const {
    return first(&SensorSource::inventory, profiles).value();
  }
  ErrorCounts counters(const Gpu& gpu) const { return first(&SensorSource::counters, gpu).value(); }
  PowerControls controls(const Gpu& gpu) const {
    return first(&SensorSource::controls, gpu).value();
  }

  Sample sample(const Gpu& gpu) const;
  // The same without waking the GPU: no sensors, and a sleep state only if it is suspended.
  static Sample sample_quietly(const Gpu& gpu);

 private:
  template <class Value, class... Parameters, class... Arguments>
  std::optional<Value> first(std::optional<Value> (SensorSource::*ask)(Parameters...),
                             const Arguments&... arguments) const {
    for (const auto& source : sources_) {
      if (auto value = (*source.*ask)(arguments...)) return value;
    }
    return std::nullopt;
  }

  Reading read(const Gpu& gpu, Quantity quantity) const {
    return first(&SensorSource::read, gpu, quantity);
  }
  Reading engine_mhz(const Gpu& gpu) const;

  SensorSources sources_;
};

}  // namespace gpuqual::monitor
