// The layout of a virtual node.
#include "emulator/node/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace gpuqual::vnode {

std::string PciAddress::text() const {
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, bus, device, function);
}

std::string NodeConfig::name() const { return fmt::format("{}x{}", packages, sku().name); }

int NodeConfig::gpu_count() const { return packages * static_cast<int>(sku().dies) * partitions; }

std::vector<int> NodeConfig::devices() const {
  std::vector<int> all;
  for (int gpu = 0; gpu < gpu_count(); gpu += partitions) all.push_back(gpu);
  return all;
}

std::string_view NodeConfig::partition_mode() const {
  return kPartitionModes.at(std::max<int64_t>(parameters["user_partt_mode"], 0));
}

const Fault* NodeConfig::fault(FaultKind kind, int gpu) const {
  for (const Fault& fault : faults()) {
    if (fault.kind != kind || device_of(fault.gpu) != device_of(gpu)) continue;
    if (fault.gpu == gpu || fault.type().scope == FaultScope::kDevice) return &fault;
  }
  return nullptr;
}

bool NodeConfig::has(FaultKind kind) const {
  return std::ranges::find(faults(), kind, &Fault::kind) != faults().end();
}

double NodeConfig::fault_key(FaultKind kind, int gpu, std::string_view key,
                             double otherwise) const {
  const Fault* found = fault(kind, gpu);
  return found ? (*found)[key] : otherwise;
}

unsigned NodeConfig::xgmi_sdma_engines() const {
  return (sku().chip.xgmi_sdma_engines + kSdmaEngines) * xcds() / sku().xcds - kSdmaEngines;
}

unsigned NodeConfig::cus(int gpu) const {
  const auto missing = static_cast<unsigned>(fault_key(FaultKind::kMissingCus, gpu, "count", 0));
  return (sku().cus / sku().xcds - missing) * xcds();
}

uint64_t NodeConfig::vram_bytes(int gpu) const {
  const auto missing = static_cast<uint64_t>(fault_key(FaultKind::kMissingMemory, gpu, "gib", 0));
  return sku().vram_bytes() / partitions - (missing << 30);
}

std::optional<Radeon> NodeConfig::radeon(int gpu) const {
  const Fault* other = fault(FaultKind::kRadeon, gpu);
  if (!other) return std::nullopt;
  return (*other)["integrated"] == 1 ? Radeon{0x164e, 100306, "ip discovery"}
                                     : Radeon{0x73bf, 100300, "sienna_cichlid"};
}

unsigned NodeConfig::device_id(int gpu) const {
  if (const auto other = radeon(gpu)) return other->device_id;
  const unsigned id =
      has(FaultKind::kVirtualFunction) ? sku().virtual_function_id().value() : sku().device_id;
  return static_cast<unsigned>(fault_key(FaultKind::kUnknownDevice, gpu, "id", id));
}

unsigned NodeConfig::mec_firmware(int gpu) const {
  return sku().chip.mec_firmware - (fault(FaultKind::kOddFirmware, gpu) ? 2 : 0);
}

std::string NodeConfig::vbios(int gpu) const {
  return fmt::format("113-V{:04X}-{}", sku().device_id,
                     fault(FaultKind::kOddVbios, gpu) ? "090" : "100");
}

bool NodeConfig::has_ras() const {
  return sku().has_ecc() && parameters["ras_enable"] != 0 && !has(FaultKind::kVirtualFunction);
}

unsigned NodeConfig::bad_page_threshold() const {
  constexpr uint64_t kBytesForOneBadPage = 100 << 20;
  constexpr int64_t kRoomInEeprom = 10'921;
  if (!has_ras() || sku().shares_host_memory) return 0;
  const int64_t given = parameters["bad_page_threshold"];
  return given < 0 ? sku().vram_bytes() / kBytesForOneBadPage : std::min(given, kRoomInEeprom);
}

unsigned NodeConfig::bad_pages_at_start(int gpu) const {
  const Fault* pages = fault(FaultKind::kBadPages, gpu);
  if (!pages) return 0;
  return pages->whole("count") > 0 ? pages->whole("count") : bad_page_threshold();
}

PciAddress NodeConfig::pci(int gpu) const {
  const auto index = static_cast<unsigned>(gpu / partitions);
  if (sku().shares_host_memory) return {.domain = index, .bus = 2};
  return {.bus = 3 + index * (gpu_count() / partitions > 8 ? 0x10 : 0x20)};
}

PciAddress NodeConfig::root_port(int gpu) const {
  return {pci(gpu).domain, pci(gpu).bus & 0xf0, 1, 1};
}

bool NodeConfig::was_never_on_bus(int gpu) const {
  return fault_key(FaultKind::kLostGpu, gpu, "seconds", -1) == 0;
}

bool NodeConfig::is_off_bus(int gpu) const {
  return (__atomic_load_n(&off_bus, __ATOMIC_ACQUIRE) >> device_of(gpu) & 1) != 0;
}

void NodeConfig::take_off_bus(int gpu) {
  __atomic_fetch_or(&off_bus, uint64_t{1} << device_of(gpu), __ATOMIC_RELEASE);
}

// Real nodes do not probe in PCI order either. Here each four devices come in reverse.
std::vector<int> NodeConfig::probe_order() const {
  std::vector<int> order;
  if (has(FaultKind::kNoDriver) || has(FaultKind::kNoDevice)) return order;
  for (int position = 0; position < kMaxDevices; ++position) {
    const int device = (position ^ 3) * partitions;
    if (device >= gpu_count() || was_never_on_bus(device)) continue;
    if (fault(FaultKind::kMissingGpu, device)) continue;
    const int present = std::min(partitions, cards_of_device(device));
    for (int partition = 0; partition < present; ++partition) order.push_back(device + partition);
  }
  return order;
}

std::vector<int> NodeConfig::kfd_order() const {
  std::vector<int> order = probe_order();
  std::erase_if(order, [this](int gpu) { return is_off_bus(gpu); });
  return order;
}

int NodeConfig::kfd_node(int gpu) const {
  const std::vector<int> order = kfd_order();
  return static_cast<int>(std::ranges::find(order, gpu) - order.begin()) + 1;
}

int NodeConfig::cards_of_device(int gpu) const {
  constexpr int kMostPartitions = 8;
  if (const Fault* missing = fault(FaultKind::kMissingPartition, gpu)) {
    return partitions - static_cast<int>(missing->whole("count"));
  }
  const bool has_spares = sku().is(Generation::kMi300) && packages * kMostPartitions <= kMaxGpus;
  return has_spares ? kMostPartitions : partitions;
}

std::optional<int> NodeConfig::card(int gpu) const {
  int next_device = 0;
  int this_device = 0;
  for (const int other : probe_order()) {
    if (other == device_of(other)) {
      this_device = std::exchange(next_device, next_device + cards_of_device(other));
    }
    if (other == gpu) return this_device + gpu % partitions;
  }
  return std::nullopt;
}

std::optional<int> NodeConfig::gpu_with_card(int number) const {
  for (const int gpu : probe_order()) {
    if (card(gpu) == number) return gpu;
  }
  return std::nullopt;
}

std::optional<int> NodeConfig::gpu_with_kfd_id(uint32_t id) const {
  for (const int gpu : probe_order()) {
    if (kfd_id(gpu) == id) return gpu;
  }
  return std::nullopt;
}

uint64_t NodeConfig::serial(int gpu) const {
  const int gpus_in_package = gpu_count() / packages;
  const int package = gpu / gpus_in_package;
  for (const Fault& card : faults()) {
    if (card.kind == FaultKind::kCard && card.gpu / gpus_in_package == package)
      return card.whole("serial");
  }
  return first_serial + package;
}

uint64_t NodeConfig::unique_id(int gpu) const {
  return 0x9e3779b97f4a7c15 * (2 * serial(gpu) + gpu / partitions % sku().dies);
}

bool NodeConfig::xnack_allowed() const {
  if (has(FaultKind::kVirtualFunction) && sku().is(Generation::kMi200)) return false;
  // A process has one mode for all GPUs, and the driver allows none since gfx10.1 to retry.
  return !has(FaultKind::kXnackRefused) && !has(FaultKind::kRadeon) &&
         (sku().since(Generation::kMi200) || parameters["noretry"] == 0);
}

bool NodeConfig::runtime_pm() const {
  if (has(FaultKind::kResumeFailure)) return true;
  if (parameters["runpm"] == 0 || sku().since(Generation::kMi200)) return false;
  return parameters["runpm"] > 0 || (sku().is(Generation::kVega10) && parameters["noretry"] == 0);
}

}  // namespace gpuqual::vnode
