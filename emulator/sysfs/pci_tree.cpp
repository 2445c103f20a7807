// What the PCI core shows of a GPU and of the bridges above it.
#include <fmt/format.h>
#include <unistd.h>

#include <bit>

#include "emulator/sysfs/attributes.hpp"
#include "emulator/sysfs/tree.hpp"

namespace gpuqual::vnode {
namespace {

constexpr unsigned kAmdGpuVendor = 0x1002;
constexpr unsigned kAmdVendor = 0x1022;
constexpr unsigned kBridgeClass = 0x060400;

struct PciIdentity {
  unsigned vendor;
  unsigned device;
  unsigned pci_class = kBridgeClass;
  unsigned revision = 0;
};

// Of the switch that a card has inside. The downstream port has the next id.
PciIdentity upstream_port_of(const Sku& sku) {
  if (sku.is(Generation::kVega10)) return {kAmdVendor, 0x1470};
  if (!sku.since(Generation::kMi200)) return {kAmdGpuVendor, 0x14a0};
  return {kAmdVendor, sku.is(Generation::kMi200) ? 0x14c6U : 0x1500U};
}

class PathWriter {
 public:
  PathWriter(const Folder& root, const NodeConfig& config, int gpu)
      : root_(root), config_(config), gpu_(gpu) {}

  Folder write() const {
    const Sku& sku = config_.sku();
    const PciAddress address = config_.pci(gpu_);
    const unsigned pci_class = config_.radeon(gpu_) ? Radeon::kPciClass : sku.chip.pci_class;
    Folder device = write_function(
        is_guest_ ? host_bridge(address) : write_bridges(), address,
        {kAmdGpuVendor, config_.device_id(gpu_), pci_class, sku.revision}, sku.pcie());
    if (!is_guest_) device.put_attributes(Attribute::kPciDevice, config_, gpu_);
    device.put("resource", resources());
    if (!config_.has(FaultKind::kIommuOff)) join_iommu_group(device);
    return device;
  }

  // The card's own switch goes with the card.
  void write_empty_slot() const {
    if (!is_guest_) write_root_port({2.5, 0});
  }

 private:
  Folder host_bridge(PciAddress child) const {
    return root_ / fmt::format("sys/devices/pci{:04x}:{:02x}", child.domain, child.bus);
  }

  Folder write_root_port(PcieLink link) const {
    const PciAddress port = config_.root_port(gpu_);
    Folder bridge = write_function(host_bridge(port), port, {kAmdVendor, 0x1483}, link);
    bridge.put_attributes(Attribute::kRootPort, config_, gpu_);
    if (!config_.sku().shares_host_memory) {
      (root_ / "sys/bus/pci/slots" / (gpu_ / config_.partitions + 1))
          .put("address", fmt::format("{:04x}:{:02x}:00", port.domain, port.bus + 1));
    }
    return bridge;
  }

  // A root port and, unless the GPU is in the CPU's package, the two ports of the card's switch.
  // Only the link between the first two leaves the card.
  Folder write_bridges() const {
    const PciAddress port = config_.root_port(gpu_);
    const PcieLink slot = config_.host_link(gpu_);
    Folder bridge = write_root_port(slot);
    if (config_.sku().shares_host_memory) return bridge;
    PciIdentity identity = upstream_port_of(config_.sku());
    PciAddress address{port.domain, port.bus + 1};
    for (const PcieLink link : {slot, config_.sku().pcie()}) {
      bridge = write_function(bridge, address, identity, link);
      bridge.put("aer_dev_correctable", aer_correctable_text(0, 0));
      ++identity.device;
      ++address.bus;
    }
    return bridge;
  }

  Folder write_function(const Folder& parent, PciAddress address, PciIdentity identity,
                        PcieLink link) const {
    Folder device = parent / address.text();
    for (const char* name : {"vendor", "subsystem_vendor"}) {
      device.put(name, fmt::format("0x{:04x}", identity.vendor));
    }
    device.put("device", fmt::format("0x{:04x}", identity.device));
    device.put("subsystem_device", "0x0c34");
    device.put("class", fmt::format("0x{:06x}", identity.pci_class));
    device.put("revision", fmt::format("0x{:02x}", identity.revision));
    device.put("numa_node", config_.fault(FaultKind::kUnknownNuma, gpu_) ? "-1" : "0");
    device.put("local_cpulist", fmt::format("0-{}", sysconf(_SC_NPROCESSORS_ONLN) - 1));
    device.put("uevent",
               fmt::format("PCI_CLASS={:X}\nPCI_ID={:04X}:{:04X}\nPCI_SLOT_NAME={}",
                           identity.pci_class, identity.vendor, identity.device, address.text()));
    write_link(device, link);
    device.link("subsystem", root_ / "sys/bus/pci");
    (root_ / "sys/bus/pci/devices").link(address.text(), device);
    return device;
  }

  // The link status of a virtual function reads as zeros.
  void write_link(const Folder& device, PcieLink link) const {
    const auto speed = [](PcieLink of) {
      return fmt::format("{:.1f} GT/s PCIe", of.gigatransfers);
    };
    device.put("max_link_speed", speed(config_.sku().pcie()));
    device.put("max_link_width", config_.sku().pcie().lanes);
    device.put("current_link_speed", is_guest_ ? "Unknown" : speed(link));
    device.put("current_link_width", is_guest_ ? 0 : link.lanes);
    if (is_guest_) return;
    device.put("aer_dev_nonfatal", aer_uncorrectable_text("NONFATAL"));
    device.put("aer_dev_fatal", aer_uncorrectable_text("FATAL"));
  }

  // The BARs of VRAM, doorbells and registers.
  std::string resources() const {
    constexpr uint64_t kPrefetchable = 0x14220c;
    const auto index = static_cast<uint64_t>(gpu_ / config_.partitions);
    const uint64_t base = (index + 1) << 40;
    const uint64_t vram = config_.fault(FaultKind::kSmallBar, gpu_)
                              ? kSmallBarBytes
                              : std::bit_ceil(config_.sku().vram_bytes());
    const uint64_t registers = 0xf000'0000 + (index << 20);
    std::array<std::array<uint64_t, 3>, 13> bars{};
    bars[0] = {base, base + vram - 1, kPrefetchable};
    bars[2] = {base + vram, base + vram + 0x1fffff, kPrefetchable};
    bars[5] = {registers, registers + 0x7ffff, 0x40200};
    std::string text;
    for (const auto& [first, last, flags] : bars) {
      text += fmt::format("{:#018x} {:#018x} {:#018x}\n", first, last, flags);
    }
    return text;
  }

  void join_iommu_group(const Folder& device) const {
    const Folder group = root_ / "sys/kernel/iommu_groups" / (gpu_ / config_.partitions);
    group.put("type", config_.has(FaultKind::kIommuTranslated) ? "DMA-FQ" : "identity");
    (group / "devices").link(device.name(), device);
    device.link("iommu_group", group);
    device.link("iommu", root_ / "sys/class/iommu/ivhd0");
  }

  const Folder& root_;
  const NodeConfig& config_;
  int gpu_;
  bool is_guest_ = config_.has(FaultKind::kVirtualFunction);
};

}  // namespace

Folder write_pci_path(const Folder& root, const NodeConfig& config, int gpu) {
  return PathWriter(root, config, gpu).write();
}

void write_empty_slot(const Folder& root, const NodeConfig& config, int gpu) {
  PathWriter(root, config, gpu).write_empty_slot();
}

}  // namespace gpuqual::vnode
