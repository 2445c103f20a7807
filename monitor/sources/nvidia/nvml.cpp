// The monitor on NVIDIA GPUs. It only reads.
#include <fmt/format.h>
#include <nvml.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/model/pci_address.hpp"
#include "core/node/identity.hpp"
#include "core/node/pcie.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {
namespace {

// NVML's getters take their result last.
template <class T = unsigned, class Getter, class... Arguments>
std::optional<T> query(Getter getter, Arguments... arguments) {
  T value{};
  return getter(arguments..., &value) == NVML_SUCCESS ? std::optional(value) : std::nullopt;
}

template <class Getter, class... Arguments>
std::string query_text(Getter getter, Arguments... arguments) {
  std::array<char, 128> text{};
  return getter(arguments..., text.data(), text.size()) == NVML_SUCCESS ? text.data() : "";
}

nvmlReturn_t start_nvml() {
  static const nvmlReturn_t status = nvmlInit();
  return status;
}

nvmlDevice_t handle_of(const Gpu& gpu) {
  start_nvml();
  const auto handle = query<nvmlDevice_t>(nvmlDeviceGetHandleByPciBusId, gpu.pci.c_str());
  if (!handle) throw std::runtime_error("NVML has lost " + gpu.pci);
  return *handle;
}

// What both the GPU and its slot are capable of; 0 if unknown.
double slot_gbs(nvmlDevice_t device) {
  constexpr std::array kGigatransfers{0.0, 2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
  const size_t generation = query(nvmlDeviceGetMaxPcieLinkGeneration, device).value_or(0);
  return pcie_rate_gbs(kGigatransfers.at(std::min(generation, kGigatransfers.size() - 1)),
                       query(nvmlDeviceGetMaxPcieLinkWidth, device).value_or(0));
}

// For a container that has no PCI devices in its sysfs.
int nearest_numa_node(nvmlDevice_t device) {
  const auto nodes = [&](unsigned long* mask) {
    return nvmlDeviceGetMemoryAffinity(device, 1, mask, NVML_AFFINITY_SCOPE_NODE);
  };
  const unsigned long mask = query<unsigned long>(nodes).value_or(0);
  return std::has_single_bit(mask) ? std::countr_zero(mask) : -1;
}

Gpu describe_device(nvmlDevice_t device) {
  const auto pci = query<nvmlPciInfo_t>(nvmlDeviceGetPciInfo, device).value_or(nvmlPciInfo_t{});
  int major = 0;
  int minor = 0;
  nvmlDeviceGetCudaComputeCapability(device, &major, &minor);

  Gpu gpu;
  gpu.package = gpu.pci = pci_address(pci.domain, pci.bus << 8 | pci.device << 3);
  gpu.gfx = fmt::format("sm_{}{}", major, minor);
  const int cores_per_sm = std::pair(major, minor) <= std::pair(8, 0) ? 64 : 128;
  gpu.compute_units = query(nvmlDeviceGetNumGpuCores, device).value_or(0) / cores_per_sm;
  gpu.name = query_text(nvmlDeviceGetName, device);
  gpu.device_id = pci.pciDeviceId >> 16;
  if (const auto memory = query<nvmlMemory_t>(nvmlDeviceGetMemoryInfo, device)) {
    gpu.memory_bytes = memory->total;
  }
  gpu.max_clock_mhz = query(nvmlDeviceGetMaxClockInfo, device, NVML_CLOCK_SM).value_or(0);
  gpu.memory_clock_mhz = query(nvmlDeviceGetMaxClockInfo, device, NVML_CLOCK_MEM).value_or(0);
  gpu.memory_bus_bits = query(nvmlDeviceGetMemoryBusWidth, device).value_or(0);
  gpu.pcie_gbs = slot_gbs(device);
  gpu.numa_node = numa_node_of(gpu.pci);
  if (gpu.numa_node < 0) gpu.numa_node = nearest_numa_node(device);
  gpu.serial = real_label(query_text(nvmlDeviceGetSerial, device));
  gpu.part_number = real_label(query_text(nvmlDeviceGetBoardPartNumber, device));
  gpu.slot = read_pcie_slot(gpu.pci);
  gpu.firmware["vbios"] = query_text(nvmlDeviceGetVbiosVersion, device);
  return gpu;
}

class Nvml : public SensorSource {
 public:
  std::optional<Inventory> inventory(const Profiles& /*profiles*/) override {
    Inventory inventory;
    if (const nvmlReturn_t status = start_nvml(); status != NVML_SUCCESS) {
      inventory.why_no_gpus = fmt::format("no driver: NVML says '{}'", nvmlErrorString(status));
      return inventory;
    }
    for (unsigned i = 0; i < query(nvmlDeviceGetCount).value_or(0); ++i) {
      if (const auto device = query<nvmlDevice_t>(nvmlDeviceGetHandleByIndex, i)) {
        inventory.gpus.push_back(describe_device(*device));
      }
    }
    std::ranges::sort(inventory.gpus, {}, &Gpu::pci);
    for (size_t i = 0; i < inventory.gpus.size(); ++i)
      inventory.gpus[i].index = static_cast<int>(i);
    inventory.versions["nvidia"] = query_text(nvmlSystemGetDriverVersion);
    if (inventory.gpus.empty()) inventory.why_no_gpus = "no device: NVML lists no GPU";
    return inventory;
  }

  TextMap versions() override {
    return {{kSensorSourceKey, "nvml"}, {"nvml", query_text(nvmlSystemGetNVMLVersion)}};
  }

  Reading read(const Gpu& gpu, Quantity quantity) override {
    nvmlDevice_t device = handle_of(gpu);
    switch (quantity) {
      using enum Quantity;
      case kEngineClock:
        return query(nvmlDeviceGetClockInfo, device, NVML_CLOCK_SM);
      case kMemoryClock:
        return query(nvmlDeviceGetClockInfo, device, NVML_CLOCK_MEM);
      case kPower:
        return scaled(query(nvmlDeviceGetPowerUsage, device), 1e-3);
      case kBusy:
      case kMemoryBusy: {
        const auto use = query<nvmlUtilization_t>(nvmlDeviceGetUtilizationRates, device);
        return use ? Reading(quantity == kBusy ? use->gpu : use->memory) : std::nullopt;
      }
      case kJunctionTemperature: {
        nvmlTemperature_t heat{nvmlTemperature_v1, NVML_TEMPERATURE_GPU};
        const bool is_read = nvmlDeviceGetTemperatureV(device, &heat) == NVML_SUCCESS;
        return is_read ? Reading(heat.temperature) : std::nullopt;
      }
      case kCriticalJunctionTemperature:
        return query(nvmlDeviceGetTemperatureThreshold, device,
                     NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
      default:
        return std::nullopt;
    }
  }

  std::optional<Throttle> throttle(const Gpu& gpu) override {
    constexpr auto kHeat =
        nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown;
    constexpr auto kPower =
        nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwPowerBrakeSlowdown;
    const auto reasons =
        query<unsigned long long>(nvmlDeviceGetCurrentClocksEventReasons, handle_of(gpu));
    if (!reasons) return std::nullopt;
    return Throttle{(*reasons & kHeat) != 0, (*reasons & kPower) != 0};
  }

  std::optional<ErrorCounts> counters(const Gpu& gpu) override {
    ErrorCounts counters;
    for (const auto& [name, type] : {std::pair{"ecc.correctable", NVML_MEMORY_ERROR_TYPE_CORRECTED},
                                     {"ecc.uncorrectable", NVML_MEMORY_ERROR_TYPE_UNCORRECTED}}) {
      const auto count = query<unsigned long long>(nvmlDeviceGetTotalEccErrors, handle_of(gpu),
                                                   type, NVML_VOLATILE_ECC);
      if (count) counters[name] = static_cast<int64_t>(*count);
    }
    return counters;
  }

  std::optional<std::vector<GpuProcess>> processes(const Gpu& gpu) override {
    std::vector<nvmlProcessInfo_t> listed(512);
    auto count = static_cast<unsigned>(listed.size());
    if (nvmlDeviceGetComputeRunningProcesses(handle_of(gpu), &count, listed.data()) != NVML_SUCCESS)
      return std::nullopt;
    listed.resize(count);
    std::vector<GpuProcess> found;
    for (const nvmlProcessInfo_t& process : listed) {
      const auto pid = static_cast<int>(process.pid);
      GpuProcess& entry = found.emplace_back(GpuProcess{.pid = pid, .name = local_name_of(pid)});
      // All bits are set where it is not known.
      if (~process.usedGpuMemory != 0) entry.memory_bytes = process.usedGpuMemory;
    }
    return found;
  }

  std::optional<PowerControls> controls(const Gpu& gpu) override {
    PowerControls controls;
    if (const auto milliwatts = query(nvmlDeviceGetEnforcedPowerLimit, handle_of(gpu))) {
      controls.settings.cap_watts = *milliwatts / 1000;
    }
    if (const auto milliwatts = query(nvmlDeviceGetPowerManagementDefaultLimit, handle_of(gpu))) {
      controls.default_cap_watts = *milliwatts / 1000;
    }
    return controls;
  }
};

}  // namespace

SensorSources platform_sources(SensorChoice /*choice*/) { return {std::make_shared<Nvml>()}; }

}  // namespace gpuqual::monitor
