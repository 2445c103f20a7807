// The monitor's readings on AMD GPUs: rocm-smi, and sysfs for what it lacks or where it fails.
#include <fmt/core.h>

#include "core/node/metrics_table.hpp"
#include "core/node/power/clock_thresholds.hpp"
#include "core/node/power/control_files.hpp"
#include "core/node/power/throttle.hpp"
#include "core/node/sysfs.hpp"
#include "monitor/backend.hpp"
#include "monitor/sources/amd/sensor_files.hpp"
#include "monitor/sources/amd/smi.hpp"

namespace gpuqual::monitor {
namespace {

using Reading = std::optional<double>;

Reading scaled(Reading value, double scale) { return value ? Reading(*value * scale) : value; }

class Sensors {
 public:
  explicit Sensors(const Gpu& gpu) : files_(sysfs::pci_device(gpu.pci)), index_(smi_index(gpu)) {}

  // Vega's deep sleep shows in hwmon alone, while its table keeps the lowest level starred.
  Reading engine_mhz() const {
    const Reading from_table = clock_mhz(RSMI_CLK_TYPE_SYS, "pp_dpm_sclk");
    const Reading from_hwmon = scaled(files_.hwmon("freq1_input"), 1e-6);
    return !from_table || (from_hwmon && *from_hwmon < kDeepSleepBelowMhz) ? from_hwmon
                                                                           : from_table;
  }

  // Between two levels, no line of the table is starred.
  Reading memory_mhz() const {
    const Reading from_table = clock_mhz(RSMI_CLK_TYPE_MEM, "pp_dpm_mclk");
    return from_table ? from_table : scaled(files_.hwmon("freq2_input"), 1e-6);
  }

  // Newer drivers have power1_input only, which rocm-smi 5 does not read. The second die of an
  // MI250 has no meter, and some drivers give 0 for it.
  Reading watts() const {
    Reading microwatts = average_microwatts();
    if (!microwatts) microwatts = files_.hwmon("power1_input");
    return microwatts > 0.0 ? scaled(microwatts, 1e-6) : std::nullopt;
  }

  Reading celsius(rsmi_temperature_type_t sensor,
                  rsmi_temperature_metric_t metric = RSMI_TEMP_CURRENT) const {
    if (!index_) {
      // Edge, junction and memory are temp1 to temp3, whichever of them a GPU has.
      const char* suffix = metric == RSMI_TEMP_CURRENT ? "input" : "crit";
      return scaled(files_.hwmon(fmt::format("temp{}_{}", sensor + 1, suffix)), 1e-3);
    }
    int64_t millidegrees = 0;
    if (rsmi_dev_temp_metric_get(*index_, sensor, metric, &millidegrees) != RSMI_STATUS_SUCCESS) {
      return std::nullopt;
    }
    return millidegrees * 1e-3;
  }

  // Of junction and memory; Vega's edge limit is only a target. Some firmware gives 0 for a limit.
  Reading thermal_margin() const {
    constexpr double kLowestCredibleLimit = 60;
    Reading least;
    for (const auto sensor : {RSMI_TEMP_TYPE_JUNCTION, RSMI_TEMP_TYPE_MEMORY}) {
      const Reading limit = celsius(sensor, RSMI_TEMP_CRITICAL);
      const Reading now = limit >= kLowestCredibleLimit ? celsius(sensor) : std::nullopt;
      if (limit && now && (!least || *limit - *now < *least)) least = *limit - *now;
    }
    return least;
  }

  Reading busy_percent() const {
    if (!index_) return files_.busy_percent();
    uint32_t percent = 0;
    if (rsmi_dev_busy_percent_get(*index_, &percent) != RSMI_STATUS_SUCCESS) return std::nullopt;
    return percent;
  }

 private:
  Reading clock_mhz(rsmi_clk_type_t clock, const char* file) const {
    // rocm-smi 5 aborts on a line that is no level: the `S:` of deep sleep, or the `unavailable`
    // that follows a fatal error.
    if (!index_ || !files_.has_only_levels(file)) return files_.clock_mhz(file);
    rsmi_frequencies_t table{};
    if (rsmi_dev_gpu_clk_freq_get(*index_, clock, &table) != RSMI_STATUS_SUCCESS ||
        table.current >= table.num_supported) {
      return std::nullopt;
    }
    return table.frequency[table.current] * 1e-6;
  }

  Reading average_microwatts() const {
    if (!index_) return files_.hwmon("power1_average");
    uint64_t microwatts = 0;
    if (rsmi_dev_power_ave_get(*index_, 0, &microwatts) != RSMI_STATUS_SUCCESS) return std::nullopt;
    return microwatts;
  }

  SensorFiles files_;
  std::optional<uint32_t> index_;
};

std::optional<Throttle> read_throttle(const Gpu& gpu) {
  thread_local ThrottleReader reader;  // each GPU has a thread
  return reader.read(read_metrics_table(gpu));
}

SleepState sleep_state_at(const Gpu& gpu, double clock_mhz) {
  if (clock_mhz < kDeepSleepBelowMhz) return SleepState::kDeepSleep;
  return clock_mhz < kLowClockShare * gpu.max_clock_mhz ? SleepState::kLowClock : SleepState::kNone;
}

}  // namespace

bool is_suspended(const Gpu& gpu) {
  return read_text(sysfs::pci_device(gpu.pci) / "power/runtime_status") == "suspended";
}

Inventory read_inventory() { return read_amd_inventory(); }

TextMap read_versions() {
  TextMap versions;
  if (!start_smi()) versions["sensors"] = "sysfs, as rocm-smi does not start";
  if (rsmi_version_t version{}; rsmi_version_get(&version) == RSMI_STATUS_SUCCESS) {
    versions["rocm-smi"] = fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
  }
  return versions;
}

Sample read_sample_quietly(const Gpu& gpu) {
  Sample sample{.gpu = gpu.index};
  if (is_suspended(gpu)) sample.sleep_state = SleepState::kRuntimeSuspend;
  return sample;
}

Sample read_sample(const Gpu& gpu) {
  Sample sample = read_sample_quietly(gpu);
  // The device's files give the first partition's clock, whatever that of the others.
  if (sample.sleep_state || gpu.partition > 0) return sample;

  const Sensors sensors(gpu);
  const auto record = [&](const char* name, Reading value) {
    if (value) sample.sensors[name] = *value;
  };
  record("sclk_mhz", sensors.engine_mhz());
  record("mclk_mhz", sensors.memory_mhz());
  record("power_w", sensors.watts());
  const Reading junction = sensors.celsius(RSMI_TEMP_TYPE_JUNCTION);
  record("temperature_c", junction ? junction : sensors.celsius(RSMI_TEMP_TYPE_EDGE));
  record("memory_temperature_c", sensors.celsius(RSMI_TEMP_TYPE_MEMORY));
  record("busy_percent", sensors.busy_percent());
  record("thermal_margin_c", sensors.thermal_margin());
  if (const auto throttle = read_throttle(gpu)) {
    record("thermal_throttle", throttle->thermal);
    record("power_throttle", throttle->power);
  }
  if (const auto clock = sample.sensor("sclk_mhz"))
    sample.sleep_state = sleep_state_at(gpu, *clock);
  return sample;
}

PowerControls read_power_controls(const Gpu& gpu) {
  return ControlFiles(sysfs::pci_device(gpu.pci), has_stepless_clock(gpu)).read();
}

}  // namespace gpuqual::monitor
