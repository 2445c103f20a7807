// Readings from rocm-smi, of any version since ROCm 5.2.
#include <fmt/format.h>

#include <stdexcept>

#include "monitor/sources/amd/shared_library.hpp"
#include "monitor/sources/amd/smi_library.hpp"

#ifdef GPUQUAL_HAS_ROCM_SMI
#include <rocm_smi/rocm_smi.h>

namespace gpuqual::monitor {
namespace {

// rocm-smi's getters take their result last.
template <class T, class... Parameters, class... Arguments>
Reading ask_rocm_smi(rsmi_status_t (*getter)(Parameters...), Arguments... arguments) {
  T value{};
  return getter(arguments..., &value) == RSMI_STATUS_SUCCESS ? Reading(value) : std::nullopt;
}

class RocmSmi : public SmiLibrary {
 public:
  std::optional<std::string> version() const override {
    rsmi_version_t found{};
    if (rsmi_version_get(&found) != RSMI_STATUS_SUCCESS) return std::nullopt;
    return fmt::format("{}.{}.{}", found.major, found.minor, found.patch);
  }

  // Version 5.2 fails on a node with an MI300, which has no voltage label, and on one where a lock
  // is stale.
  std::map<uint32_t, uint64_t> start() override {
    // A call then fails in place of waiting for another program's lock, and sysfs serves.
    constexpr uint64_t kWithoutWaitingForLocks = RSMI_INIT_FLAG_RESRV_TEST1;
    if (const rsmi_status_t status = rsmi_init(kWithoutWaitingForLocks);
        status != RSMI_STATUS_SUCCESS) {
      throw std::runtime_error(
          fmt::format("the library does not start (status {})", static_cast<unsigned>(status)));
    }
    std::map<uint32_t, uint64_t> ids;
    uint32_t count = 0;
    rsmi_num_monitor_devices(&count);
    for (uint32_t device = 0; device < count; ++device) {
      if (uint64_t id = 0; rsmi_dev_pci_id_get(device, &id) == RSMI_STATUS_SUCCESS)
        ids[device] = id;
    }
    return ids;
  }

  Reading read(uint32_t device, const SensorFiles& files, Quantity quantity) const override {
    const auto celsius = [&](rsmi_temperature_type_t place, rsmi_temperature_metric_t metric) {
      return scaled(ask_rocm_smi<int64_t>(rsmi_dev_temp_metric_get, device, place, metric), 1e-3);
    };
    const auto mhz = [&](rsmi_clk_type_t clock, const char* file) {
      return level_in_force_mhz<rsmi_frequencies_t>(files, file, [&](rsmi_frequencies_t* table) {
        return rsmi_dev_gpu_clk_freq_get(device, clock, table) == RSMI_STATUS_SUCCESS;
      });
    };
    switch (quantity) {
      using enum Quantity;
      case kEngineLevel:
        return mhz(RSMI_CLK_TYPE_SYS, "pp_dpm_sclk");
      case kMemoryClock:
        return mhz(RSMI_CLK_TYPE_MEM, "pp_dpm_mclk");
      case kPower:
        return scaled(ask_rocm_smi<uint64_t>(rsmi_dev_power_ave_get, device, 0), 1e-6);
      case kBusy:
        return as_percent(ask_rocm_smi<uint32_t>(rsmi_dev_busy_percent_get, device));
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

 private:
  // Distributions, and ROCm 7.0, number the file 1 whatever its version.
  // The plain name comes only with the development package.
  const SharedLibrary library_{{"librocm_smi64.so.7", "librocm_smi64.so.6", "librocm_smi64.so.5",
                                "librocm_smi64.so.1", "librocm_smi64.so"}};
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_init);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_version_get);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_num_monitor_devices);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_dev_pci_id_get);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_dev_gpu_clk_freq_get);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_dev_power_ave_get);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_dev_busy_percent_get);
  GPUQUAL_LOADED_FUNCTION(library_, rsmi_dev_temp_metric_get);
};

}  // namespace

std::unique_ptr<SmiLibrary> load_rocm_smi() { return std::make_unique<RocmSmi>(); }

}  // namespace gpuqual::monitor
#else

std::unique_ptr<gpuqual::monitor::SmiLibrary> gpuqual::monitor::load_rocm_smi() {
  throw std::runtime_error("this gpuqual was built without the headers of rocm-smi");
}

#endif
