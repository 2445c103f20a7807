// Readings from amdgpu's own files, for what no library has or where it fails.
#include <thread>

#include "core/base/clock.hpp"
#include "core/node/amd_inventory.hpp"
#include "core/node/metrics_table.hpp"
#include "core/node/power/control_files.hpp"
#include "core/profiles/architecture.hpp"
#include "monitor/sources/amd/sensor_files.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {
namespace {

class Sysfs : public SensorSource {
 public:
  TextMap versions() override { return {{kSensorSourceKey, to_string(SensorChoice::kSysfs)}}; }

  std::optional<Inventory> inventory(const Profiles& profiles) override {
    return read_amd_inventory(profiles);
  }

  Reading read(const Gpu& gpu, Quantity quantity) override {
    const SensorFiles files(sysfs::pci_device(gpu.pci));
    // Edge, junction and memory are temp1 to temp3, whichever of them a GPU has.
    const auto celsius = [&](const char* file) { return scaled(files.hwmon(file), 1e-3); };
    switch (quantity) {
      using enum Quantity;
      case kEngineLevel:
        return files.clock_mhz("pp_dpm_sclk");
      case kEngineClock:
        return scaled(files.hwmon("freq1_input"), 1e-6);
      case kMemoryClock: {
        // Between two levels, no line of the table is starred.
        const Reading level = files.clock_mhz("pp_dpm_mclk");
        return level ? level : scaled(files.hwmon("freq2_input"), 1e-6);
      }
      case kPower: {
        // Newer drivers have power1_input only, which rocm-smi 5 does not read.
        const Reading average = files.hwmon("power1_average");
        return scaled(average ? average : files.hwmon("power1_input"), 1e-6);
      }
      case kBusy:
        return files.busy_percent();
      case kMemoryBusy: {
        const auto percent = read_number(sysfs::pci_device(gpu.pci) / "mem_busy_percent");
        return percent && *percent <= 100 ? Reading(*percent) : std::nullopt;
      }
      case kEdgeTemperature:
        return celsius("temp1_input");
      case kJunctionTemperature:
        return celsius("temp2_input");
      case kMemoryTemperature:
        return celsius("temp3_input");
      case kCriticalJunctionTemperature:
        return celsius("temp2_crit");
      case kCriticalMemoryTemperature:
        return celsius("temp3_crit");
    }
    return std::nullopt;
  }

  std::optional<Throttle> throttle(const Gpu& gpu) override {
    thread_local ThrottleReader reader;  // each GPU has a thread
    return reader.read(read_metrics_table(gpu));
  }

  // The host may keep sensors from a virtual function, and busy firmware refuses a read now and
  // then.
  std::optional<bool> reads_fail(const Gpu& gpu) override {
    constexpr int kTries = 3;
    const SensorFiles files(sysfs::pci_device(gpu.pci));
    for (int attempt = 0; attempt < kTries; ++attempt) {
      if (attempt > 0) std::this_thread::sleep_for(100ms);
      if (gpu.virtual_function || is_powered_down(gpu) || !files.a_read_fails()) return false;
    }
    return !is_powered_down(gpu);
  }

  std::optional<ErrorCounts> counters(const Gpu& gpu) override { return read_amdgpu_counters(gpu); }

  std::optional<PowerControls> controls(const Gpu& gpu) override {
    return ControlFiles(sysfs::pci_device(gpu.pci), architecture_of(gpu.gfx).has_stepless_clock)
        .read();
  }
};

}  // namespace

std::shared_ptr<SensorSource> sysfs_source() { return std::make_shared<Sysfs>(); }

}  // namespace gpuqual::monitor
