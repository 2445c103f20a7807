// Readings from amd-smi, since ROCm 7.0. Its structs change with each major version, so only the
// version whose header this build has is loaded.
#include <fmt/format.h>

#include <stdexcept>
#include <vector>

#include "monitor/sources/amd/shared_library.hpp"
#include "monitor/sources/amd/smi_library.hpp"

#ifdef GPUQUAL_HAS_AMD_SMI
#include <amd_smi/amdsmi.h>
#endif

#if defined(AMDSMI_LIB_VERSION_MAJOR) && AMDSMI_LIB_VERSION_MAJOR >= 26

namespace gpuqual::monitor {
namespace {

// amd-smi's lists are asked for twice: for their length, and then for their items.
template <class Handle, class Ask>
std::vector<Handle> list_from_amd_smi(const Ask& ask) {
  uint32_t count = 0;
  if (ask(&count, nullptr) != AMDSMI_STATUS_SUCCESS) return {};
  std::vector<Handle> handles(count);
  if (ask(&count, handles.data()) != AMDSMI_STATUS_SUCCESS) return {};
  handles.resize(count);
  return handles;
}

class AmdSmi : public SmiLibrary {
 public:
  std::optional<std::string> version() const override {
    amdsmi_version_t found{};
    if (amdsmi_get_lib_version(&found) != AMDSMI_STATUS_SUCCESS) return std::nullopt;
    return fmt::format("{}.{}.{}", found.major, found.minor, found.release);
  }

  std::map<uint32_t, uint64_t> start() override {
    if (const amdsmi_status_t status = amdsmi_init(AMDSMI_INIT_AMD_GPUS);
        status != AMDSMI_STATUS_SUCCESS) {
      throw std::runtime_error(
          fmt::format("the library does not start (status {})", static_cast<unsigned>(status)));
    }
    std::map<uint32_t, uint64_t> ids;
    for (amdsmi_socket_handle socket :
         list_from_amd_smi<amdsmi_socket_handle>(amdsmi_get_socket_handles)) {
      const auto ask_socket = [&](uint32_t* count, amdsmi_processor_handle* handles) {
        return amdsmi_get_processor_handles(socket, count, handles);
      };
      for (amdsmi_processor_handle gpu : list_from_amd_smi<amdsmi_processor_handle>(ask_socket)) {
        uint64_t id = 0;
        if (amdsmi_get_gpu_bdf_id(gpu, &id) != AMDSMI_STATUS_SUCCESS) continue;
        ids[gpus_.size()] = id;
        gpus_.push_back(gpu);
      }
    }
    return ids;
  }

  Reading read(uint32_t device, const SensorFiles& files, Quantity quantity) const override {
    amdsmi_processor_handle gpu = gpus_.at(device);
    const auto celsius = [&](amdsmi_temperature_type_t place, amdsmi_temperature_metric_t metric) {
      int64_t degrees = 0;
      const bool is_read =
          amdsmi_get_temp_metric(gpu, place, metric, &degrees) == AMDSMI_STATUS_SUCCESS;
      return is_read ? Reading(degrees) : std::nullopt;
    };
    const auto mhz = [&](amdsmi_clk_type_t clock, const char* file) {
      return level_in_force_mhz<amdsmi_frequencies_t>(files, file, [&](auto* table) {
        return amdsmi_get_clk_freq(gpu, clock, table) == AMDSMI_STATUS_SUCCESS;
      });
    };
    switch (quantity) {
      using enum Quantity;
      case kEngineLevel:
        return mhz(AMDSMI_CLK_TYPE_SYS, "pp_dpm_sclk");
      case kMemoryClock:
        return mhz(AMDSMI_CLK_TYPE_MEM, "pp_dpm_mclk");
      case kPower:
        return watts(gpu);
      case kBusy:
        return busy_percent(gpu);
      case kEdgeTemperature:
        return celsius(AMDSMI_TEMPERATURE_TYPE_EDGE, AMDSMI_TEMP_CURRENT);
      case kJunctionTemperature:
        return celsius(AMDSMI_TEMPERATURE_TYPE_HOTSPOT, AMDSMI_TEMP_CURRENT);
      case kMemoryTemperature:
        return celsius(AMDSMI_TEMPERATURE_TYPE_VRAM, AMDSMI_TEMP_CURRENT);
      case kCriticalJunctionTemperature:
        return celsius(AMDSMI_TEMPERATURE_TYPE_HOTSPOT, AMDSMI_TEMP_CRITICAL);
      case kCriticalMemoryTemperature:
        return celsius(AMDSMI_TEMPERATURE_TYPE_VRAM, AMDSMI_TEMP_CRITICAL);
      default:
        return std::nullopt;
    }
  }

 private:
  // A GPU has one of the two figures. The other has 16 or 32 bits set, by version.
  Reading watts(amdsmi_processor_handle gpu) const {
    amdsmi_power_info_t power{};
    if (amdsmi_get_power_info(gpu, &power) != AMDSMI_STATUS_SUCCESS) return std::nullopt;
    for (const uint32_t figure : {power.average_socket_power, power.current_socket_power}) {
      if (figure > 0 && figure < UINT16_MAX) return figure;
    }
    return std::nullopt;
  }

  Reading busy_percent(amdsmi_processor_handle gpu) const {
    amdsmi_engine_usage_t usage{};
    if (amdsmi_get_gpu_activity(gpu, &usage) != AMDSMI_STATUS_SUCCESS) return std::nullopt;
    return as_percent(usage.gfx_activity);
  }

  const SharedLibrary library_{{fmt::format("libamd_smi.so.{}", AMDSMI_LIB_VERSION_MAJOR)}};
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_init);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_lib_version);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_socket_handles);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_processor_handles);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_gpu_bdf_id);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_clk_freq);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_power_info);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_gpu_activity);
  GPUQUAL_LOADED_FUNCTION(library_, amdsmi_get_temp_metric);
  std::vector<amdsmi_processor_handle> gpus_;
};

}  // namespace

std::unique_ptr<SmiLibrary> load_amd_smi() { return std::make_unique<AmdSmi>(); }

}  // namespace gpuqual::monitor
#else

std::unique_ptr<gpuqual::monitor::SmiLibrary> gpuqual::monitor::load_amd_smi() {
  throw std::runtime_error(
      "this gpuqual was built without the headers of amd-smi, of ROCm 7.0 or later");
}

#endif
