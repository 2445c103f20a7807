// What the driver adds to a node: KFD, DRM nodes, sensors and the files of each device.
#include "emulator/sysfs/tree.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

namespace gpuqual::vnode {
namespace {

class TreeWriter {
 public:
  TreeWriter(const std::string& directory, const NodeConfig& config)
      : root_(directory), config_(config), sku_(config.sku()) {}

  void write() {
    (root_ / "dev").put_marked("kmsg", Mark::kLog, 0);
    for (const char* name : {"sys/bus/pci/devices", "sys/class/drm", "sys/class/hwmon"})
      root_ / name;
    write_host_files(root_, config_);
    if (!config_.has(FaultKind::kNoDriver)) write_kfd();
    if (config_.has(FaultKind::kNoDevice)) return;
    for (const int gpu : config_.devices()) {
      if (config_.is_off_bus(gpu)) {
        write_empty_slot(root_, config_, gpu);
        continue;
      }
      const Folder device = write_pci_path(root_, config_, gpu);
      if (const std::optional<int> card = config_.card(gpu)) bind(device, gpu, *card);
    }
  }

 private:
  void write_kfd() const {
    const Folder kfd = root_ / (kKfdDirectory + 1);
    kfd / "proc";
    root_.put(kEventWaitChannel + 1, "kfd_wait_on_events");
    write_kfd_topology(kfd / "topology", config_);
    (root_ / "sys/class/kfd").link("kfd", kfd);
    (root_ / "dev").put_marked("kfd", Mark::kDevice, makedev(kKfdMajor, 0));
  }

  void bind(const Folder& device, int gpu, int card) {
    const Folder driver = root_ / "sys/bus/pci/drivers/amdgpu";
    device.link("driver", driver);
    driver.link(device.name(), device);
    write_card(device, card);
    for (int partition = 1; partition < config_.cards_of_device(gpu); ++partition) {
      write_card(write_partition_device(), card + partition);
    }
    device.put_attributes(Attribute::kDevice, config_, gpu);
    write_memory_sizes(device, gpu);
    write_hive(device, gpu);
    device.put("vbios_version", config_.vbios(gpu));
    if (sku_.is(Generation::kMi300)) {
      device.put("current_compute_partition", config_.partition_mode());
      device.put("current_memory_partition", "NPS1");
    }
    if (config_.has_ras()) write_ras_features(device / "ras");
    if (config_.has(FaultKind::kVirtualFunction)) return;
    write_hwmon(device, gpu, card);
    if (!config_.radeon(gpu)) device.put("product_name", sku_.product);
    device.put("unique_id", fmt::format("{:016x}", config_.unique_id(gpu)));
    write_label(device, gpu);
    const Folder firmware = device / "fw_version";
    firmware.put("mec_fw_version", fmt::format("0x{:08x}", config_.mec_firmware(gpu)));
    firmware.put("sdma_fw_version", fmt::format("0x{:08x}", sku_.chip.sdma_firmware));
    firmware.put("smc_fw_version",
                 config_.fault(FaultKind::kOddFirmware, gpu) ? "0x00443c00" : "0x00443f00");
  }

  // From the card's FRU EEPROM. The driver reads none on Vega 10, MI100, a Radeon or an APU.
  void write_label(const Folder& device, int gpu) const {
    const bool has_fru = sku_.is(Generation::kVega20)
                             ? sku_.name.starts_with("mi")
                             : sku_.since(Generation::kMi200) && !sku_.shares_host_memory;
    if (!has_fru || config_.radeon(gpu)) return;
    device.put("serial_number", config_.serial(gpu));
    device.put("product_number", fmt::format("102-V{:04X}-00", sku_.device_id));
  }

  void write_ras_features(const Folder& ras) const {
    ras.put("features", "feature mask: 0x000000ef");
    // Parity, single and double errors, and from MI200 on poison.
    ras.put("schema", sku_.since(Generation::kMi200) ? "schema: 0xf" : "schema: 0x7");
    ras.put("version",
            sku_.is(Generation::kMi300) ? "table version: 0x21000" : "table version: 0x10000");
  }

  void write_memory_sizes(const Folder& device, int gpu) const {
    uint64_t bytes = 0;
    for (int partition = 0; partition < config_.partitions; ++partition) {
      bytes += config_.vram_bytes(gpu + partition);
    }
    device.put("mem_info_vram_total", bytes);
    if (!sku_.shares_host_memory) device.put("mem_info_vram_vendor", "hynix");
    // The driver may map half of the host's memory, and keeps some rings and tables there.
    constexpr uint64_t kDriversOwnGtt = 11 << 20;
    device.put("mem_info_gtt_total", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2);
    device.put("mem_info_gtt_used", kDriversOwnGtt);
    device.put("mem_info_vis_vram_total",
               config_.fault(FaultKind::kSmallBar, gpu) ? kSmallBarBytes : bytes);
  }

  void write_hive(const Folder& device, int gpu) const {
    if (config_.hive_id(gpu) == 0) return;
    (device / "xgmi_hive_info").put("xgmi_hive_id", config_.hive_id(gpu));
    device.put("xgmi_device_id", config_.unique_id(gpu));
    const std::vector<int> hive = config_.hive(gpu);
    device.put("xgmi_physical_id", std::ranges::find(hive, gpu) - hive.begin());
    std::string links;
    for (const int other : hive) {
      links += fmt::format("{:02x} ", other == gpu ? 0 : config_.xgmi_links(gpu, other));
    }
    device.put("xgmi_num_links", links);
  }

  // Only a device's first partition has its files. The others hang from bare platform devices.
  Folder write_partition_device() {
    const std::string name = fmt::format("amdgpu_xcp_{}", partition_devices_++);
    Folder device = root_ / "sys/devices/platform" / name;
    device.put("modalias", "platform:" + name);
    device.put("uevent", "MODALIAS=platform:" + name);
    return device;
  }

  void write_card(const Folder& device, int card) const {
    write_drm_node(device, fmt::format("card{}", card), card);
    write_drm_node(device, fmt::format("renderD{}", kFirstRenderMinor + card),
                   kFirstRenderMinor + card);
  }

  void write_drm_node(const Folder& device, const std::string& name, int minor) const {
    const Folder node = device / "drm" / name;
    const std::string number = fmt::format("{}:{}", kDrmMajor, minor);
    node.put("dev", number);
    node.put("uevent", fmt::format("MAJOR={}\nMINOR={}\nDEVNAME=dri/{}", kDrmMajor, minor, name));
    node.link("device", device);
    (root_ / "sys/class/drm").link(name, node);
    (root_ / "sys/dev/char").link(number, node);
    (root_ / "dev/dri").put_marked(name, Mark::kDevice, makedev(kDrmMajor, minor));
  }

  void write_hwmon(const Folder& device, int gpu, int card) const {
    const Folder hwmon = device / fmt::format("hwmon/hwmon{}", card);
    hwmon.link("device", device);
    (root_ / "sys/class/hwmon").link(hwmon.name(), hwmon);
    hwmon.put("name", "amdgpu");
    hwmon.put_attributes(Attribute::kHwmon, config_, gpu);

    const auto put_limits = [&](const std::string& sensor, const char* label,
                                TemperatureLimits limits) {
      hwmon.put(sensor + "_label", label);
      hwmon.put(sensor + "_crit", limits.critical * 1000);
      hwmon.put(sensor + "_emergency", limits.emergency * 1000);
    };
    put_limits("temp2", "junction", sku_.thermal_limits().junction);
    put_limits("temp3", "mem", sku_.thermal_limits().memory);
    if (!sku_.is(Generation::kMi300)) {
      put_limits("temp1", "edge", sku_.thermal_limits().edge);
      hwmon.put("in0_label", "vddgfx");
    }
    hwmon.put("freq1_label", "sclk");
    hwmon.put("freq2_label", "mclk");
    const uint64_t cap = config_.primary_die(gpu) == gpu ? sku_.cap_watts * 1'000'000ULL : 0;
    hwmon.put("power1_label", "PPT");
    hwmon.put("power1_cap_min", 0);
    hwmon.put("power1_cap_max", cap);
    hwmon.put("power1_cap_default", cap);
  }

  Folder root_;
  const NodeConfig& config_;
  const Sku& sku_;
  int partition_devices_ = 0;
};

}  // namespace

void write_tree(const std::string& directory, const NodeConfig& config) {
  TreeWriter(directory, config).write();
}

}  // namespace gpuqual::vnode
