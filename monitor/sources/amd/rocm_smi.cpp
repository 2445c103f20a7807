// Readings from rocm-smi.
#include <fmt/core.h>
#include <rocm_smi/rocm_smi.h>

#include <future>

#include "core/base/clock.hpp"
#include "core/model/pci_address.hpp"
#include "monitor/sources/amd/sensor_files.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {
namespace {

// Every program that uses rocm-smi shares a lock for each GPU, and one that is suspended may keep
// it. With this flag a call fails in place of waiting, and the reading comes from sysfs.
constexpr uint64_t kWithoutWaitingForLocks = RSMI_INIT_FLAG_RESRV_TEST1;

// Starts the library on first use, since that can wake a GPU. The start waits for the locks all the
// same, and is slow on many partitions, so sysfs serves until it is over. Version 5.2 fails on a
// node with an MI300, which has no voltage label, and on one where a lock is stale.
bool start_smi() {
  static const auto deadline = Clock::now() + 1s;
  static const std::shared_future<rsmi_status_t> status =
      std::async(std::launch::async, rsmi_init, kWithoutWaitingForLocks);
  return status.wait_until(deadline) == std::future_status::ready &&
         status.get() == RSMI_STATUS_SUCCESS;
}

// The partition is in bits 31:28 or in the function bits, by version; KFD has it in the latter.
std::string address_of(uint64_t id) {
  return pci_address(id >> 32, (id & 0xffff) | (id >> 28 & 7));
}

const std::map<std::string, uint32_t>& smi_indices() {
  static const auto indices = [] {
    std::map<std::string, uint32_t> found;
    uint32_t count = 0;
    rsmi_num_monitor_devices(&count);
    for (uint32_t index = 0; index < count; ++index) {
      uint64_t id = 0;
      if (rsmi_dev_pci_id_get(index, &id) == RSMI_STATUS_SUCCESS) {
        found.emplace(address_of(id), index);
      }
    }
    return found;
  }();
  return indices;
}

// rocm-smi's number for the GPU. None if it cannot be asked about that GPU.
std::optional<uint32_t> smi_index(const Gpu& gpu) {
  // Asked about a device without hwmon, as a virtual function can be, rocm-smi 5 aborts.
  if (list_folder(sysfs::pci_device(gpu.pci) / "hwmon").empty() || !start_smi())
    return std::nullopt;
  const auto found = smi_indices().find(gpu.pci);
  return found == smi_indices().end() ? std::nullopt : std::optional(found->second);
}

// rocm-smi's getters take their result last.
template <class T, class... Parameters, class... Arguments>
Reading ask_smi(rsmi_status_t (*getter)(Parameters...), Arguments... arguments) {
  T value{};
  return getter(arguments..., &value) == RSMI_STATUS_SUCCESS ? Reading(value) : std::nullopt;
}

Reading smi_clock_mhz(const Gpu& gpu, uint32_t index, rsmi_clk_type_t clock, const char* file) {
  // rocm-smi 5 aborts on a line that is no level: the `S:` of deep sleep, or the `unavailable`
  // that follows a fatal error.
  if (!SensorFiles(sysfs::pci_device(gpu.pci)).has_only_levels(file)) return std::nullopt;
  rsmi_frequencies_t table{};
  if (rsmi_dev_gpu_clk_freq_get(index, clock, &table) != RSMI_STATUS_SUCCESS ||
      table.current >= table.num_supported) {
    return std::nullopt;
  }
  return table.frequency[table.current] * 1e-6;
}

class RocmSmi : public SensorSource {
 public:
  TextMap versions() override {
    TextMap versions;
    if (!start_smi())
      versions["sensors"] = "sysfs, as rocm-smi does not start, or another program holds its lock";
    if (rsmi_version_t version{}; rsmi_version_get(&version) == RSMI_STATUS_SUCCESS) {
      versions["rocm-smi"] = fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
    }
    return versions;
  }

  Reading read(const Gpu& gpu, Quantity quantity) override {
    const std::optional<uint32_t> index = smi_index(gpu);
    if (!index) return std::nullopt;
    const auto celsius = [&](rsmi_temperature_type_t place, rsmi_temperature_metric_t metric) {
      return scaled(ask_smi<int64_t>(rsmi_dev_temp_metric_get, *index, place, metric), 1e-3);
    };
    switch (quantity) {
      using enum Quantity;
      case kEngineLevel:
        return smi_clock_mhz(gpu, *index, RSMI_CLK_TYPE_SYS, "pp_dpm_sclk");
      case kMemoryClock:
        return smi_clock_mhz(gpu, *index, RSMI_CLK_TYPE_MEM, "pp_dpm_mclk");
      case kPower:
        return scaled(ask_smi<uint64_t>(rsmi_dev_power_ave_get, *index, 0), 1e-6);
      case kBusy:
        return ask_smi<uint32_t>(rsmi_dev_busy_percent_get, *index);
      case kEdgeTemperature:
        return celsius(RSMI_TEMP_TYPE_EDGE, RSMI_TEMP_CURRENT);
      case kJunctionTemperature:
        return celsius(RSMI_TEMP_TYPE_JUNCTION, RSMI_TEMP_CURRENT);
      case kMemoryTemperature:
        return celsius(RSMI_TEMP_TYPE_MEMORY, RSMI_TEMP_CURRENT);
      case kCriticalJunctionTemperature:
        return celsius(RSMI_TEMP_TYPE_JUNCTION, RSMI_TEMP_CRITICAL);
      case kCriticalMemoryTemperature:
        return celsius(RSMI_TEMP_TYPE_MEMORY, RSMI_TEMP_CRITICAL);
      default:
        return std::nullopt;
    }
  }
};

}  // namespace

SensorSources platform_sources() { return {std::make_shared<RocmSmi>(), sysfs_source()}; }

}  // namespace gpuqual::monitor
