// Where the monitor gets its readings: each from the first source that has it. Any call can block
// for ever.
#pragma once

#include <memory>

#include "core/model/inventory.hpp"
#include "core/model/run_options.hpp"
#include "core/model/telemetry.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/gpu_processes.hpp"
#include "core/node/power/settings.hpp"
#include "core/node/power/throttle.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual::monitor {

// In MHz, W, degrees Celsius and percent.
enum class Quantity {
  kEngineLevel,  // the clock level that is in force
  kEngineClock,  // as measured
  kMemoryClock,
  kPower,
  kBusy,
  kMemoryBusy,
  kEdgeTemperature,
  kJunctionTemperature,
  kMemoryTemperature,
  kCriticalJunctionTemperature,
  kCriticalMemoryTemperature,
};

using Reading = std::optional<double>;

inline Reading scaled(Reading value, double scale) {
  return value ? Reading(*value * scale) : value;
}

// A source gives none for what it cannot tell, and the next is asked. Each GPU has a thread that
// calls it. It throws if its library fails as a whole.
class SensorSource {
 public:
  virtual ~SensorSource() = default;

  // Waits for as long as its library takes to start. Throws if it does not.
  virtual void await_start() {}
  // Those that are known only once its library is started.
  virtual TextMap versions() { return {}; }
  virtual std::optional<Inventory> inventory(const Profiles& /*profiles*/) { return {}; }
  virtual Reading read(const Gpu& gpu, Quantity quantity) = 0;
  virtual std::optional<Throttle> throttle(const Gpu& /*gpu*/) { return {}; }
  // Whether the GPU has a sensor of its temperature or its clock that keeps failing.
  virtual std::optional<bool> reads_fail(const Gpu& /*gpu*/) { return {}; }
  // Those that the GPU itself keeps, such as umc.correctable.
  virtual std::optional<ErrorCounts> counters(const Gpu& /*gpu*/) { return {}; }
  virtual std::optional<std::vector<GpuProcess>> processes(const Gpu& /*gpu*/) { return {}; }
  virtual std::optional<PowerControls> controls(const Gpu& /*gpu*/) { return {}; }
};

using SensorSources = std::vector<std::shared_ptr<SensorSource>>;

// Those of this build's platform, in the order in which they are asked.
SensorSources platform_sources(SensorChoice choice);
// amdgpu's own files, which an AMD build asks last.
std::shared_ptr<SensorSource> sysfs_source();

class Sensors {
 public:
  explicit Sensors(SensorSources sources) : sources_(std::move(sources)) {}

  TextMap versions() const;
  // The name of the source that gives the readings, once all have started. Throws if one does not.
  std::string await_source() const;
  Inventory inventory(const Profiles& profiles) const {
    return first(&SensorSource::inventory, profiles).value();
  }
  ErrorCounts counters(const Gpu& gpu) const { return first(&SensorSource::counters, gpu).value(); }
  PowerControls controls(const Gpu& gpu) const {
    return first(&SensorSource::controls, gpu).value();
  }

  std::vector<GpuProcess> processes(const Gpu& gpu) const {
    return first(&SensorSource::processes, gpu).value_or(std::vector<GpuProcess>());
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
