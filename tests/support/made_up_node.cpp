#include "tests/support/made_up_node.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/model/pci_address.hpp"

namespace gpuqual::test {
namespace {

int bus_of(int card, Port port = kEndpoint) { return card * 0x10 + port; }

}  // namespace

std::string MadeUpNode::pci(int card, int partition) {
  return pci_address(0, bus_of(card) << 8 | partition);
}

std::string MadeUpNode::folder_of(int card, Port port) const {
  std::string folder = fmt::format("sys/devices/pci0000:{:02x}/", bus_of(card, kRoot));
  for (int each = kRoot; each <= port; ++each) {
    if (cards[card].in_guest && each != kRoot && each != kEndpoint) continue;
    folder += pci_address(0, bus_of(card, static_cast<Port>(each)) << 8) + '/';
  }
  return folder;
}

// KFD's order is not that of the bus.
int MadeUpNode::node_number(int card, int partition) const {
  return 1 + 8 * (static_cast<int>(cards.size()) - 1 - card) + partition;
}

std::string MadeUpNode::node_folder(int card, int partition) const {
  return fmt::format("sys/class/kfd/kfd/topology/nodes/{}/", node_number(card, partition));
}

const Scratch& MadeUpNode::root() {
  if (std::exchange(written_, true)) return root_;
  root_.write("dev/kfd", "");
  root_.write("sys/class/kfd/kfd/topology/nodes/0/properties",
              "cpu_cores_count 64\nsimd_count 0\n");
  std::filesystem::create_directories(root_ / "sys/bus/pci/devices");
  for (int card = 0; card < std::ssize(cards); ++card) {
    write_device(card);
    for (int partition = 0; partition < cards[card].partitions; ++partition)
      write_kfd_node(card, partition);
  }
  return root_;
}

void MadeUpNode::write_device(int card) {
  const Card& spec = cards[card];
  for (const Port port : {kRoot, kSwitchUp, kSwitchDown, kCardUp, kCardDown, kEndpoint}) {
    if (spec.in_guest && port != kRoot && port != kEndpoint) continue;
    write(card, "vendor", port < kCardUp ? "0x1000" : "0x1022", port);
    for (const char* which : {"max", "current"}) set_link(card, port, which, 16, 16);
  }
  write(card, "vendor", "0x1002");
  write(card, "device", fmt::format("{:#x}", spec.device_id));
  write(card, "numa_node", "0");
  write(card, "vbios_version", "113-D67301-063");
  write(card, "fw_version/smc_fw_version", "0x00443f00");
  for (const char* file : {"mem_info_vram_total", "mem_info_vis_vram_total"}) {
    write(card, file, std::to_string(spec.gib << 30));
  }
  if (!spec.mode.empty()) write(card, "current_compute_partition", spec.mode);
  const std::string folder = root_ / folder_of(card, kEndpoint);
  std::filesystem::create_symlink("../amdgpu", folder + "driver");
  std::filesystem::create_symlink(folder, sysfs::pci_device(pci(card), root_.path()));
}

void MadeUpNode::write_kfd_node(int card, int partition) {
  const Card& spec = cards[card];
  const std::string folder = node_folder(card, partition);
  const int minor = 127 + node_number(card, partition);
  root_.write(fmt::format("dev/dri/renderD{}", minor), "");
  root_.write(
      folder + "properties",
      fmt::format(
          "simd_count {}\nsimd_per_cu 4\ngfx_target_version {}\ndevice_id {}\nlocation_id {}\n"
          "drm_render_minor {}\nhive_id {}\nunique_id {}\nnum_xcc {}\n",
          4 * spec.compute_units, spec.gfx, spec.device_id, bus_of(card) << 8 | partition, minor,
          spec.hive, 0xa0 + card, spec.xcds));
  root_.write(folder + "mem_banks/0/properties",
              fmt::format("size_in_bytes {}\n", (spec.gib << 30) / spec.partitions));
  int links = 0;
  const auto add_link = [&](int type, int to, int mbps, int flags) {
    root_.write(
        fmt::format("{}io_links/{}/properties", folder, links++),
        fmt::format("type {}\nnode_to {}\nmax_bandwidth {}\nflags {}\n", type, to, mbps, flags));
  };
  add_link(spec.host_link_type, 0, 32000, spec.host_link_flags);
  for (int peer = 0; peer < std::ssize(cards); ++peer) {
    if (peer == card || spec.hive == 0 || cards[peer].hive != spec.hive) continue;
    const auto given = xgmi_mbps.find(std::minmax(card, peer));
    const int mbps = given == xgmi_mbps.end() ? usual_xgmi_mbps : given->second;
    const bool is_rated = spec.partitions == 1 && cards[peer].partitions == 1;
    add_link(11, node_number(peer, 0), is_rated ? mbps : 0, 1);
  }
}

void MadeUpNode::write(int card, const std::string& file, const std::string& text, Port port) {
  root().write(folder_of(card, port) + file, text + '\n');
}

void MadeUpNode::set_link(int card, Port port, const std::string& which, double gigatransfers,
                          int lanes) {
  write(card, which + "_link_speed", fmt::format("{:.1f} GT/s PCIe", gigatransfers), port);
  write(card, which + "_link_width", std::to_string(lanes), port);
}

void MadeUpNode::train(int card, Port upper, double gigatransfers, int lanes) {
  set_link(card, upper, "current", gigatransfers, lanes);
  set_link(card, static_cast<Port>(upper + 1), "current", gigatransfers, lanes);
}

void MadeUpNode::hide(int card, int partition) {
  root().write(node_folder(card, partition) + "properties", "");
}

void MadeUpNode::lose(int card, int partition) {
  std::filesystem::remove_all(root() / node_folder(card, partition));
}

std::vector<std::string> verdicts(const Audit& audit) {
  std::vector<std::string> lines;
  lines.reserve(audit.flaws.size());
  for (const Flaw& flaw : audit.flaws)
    lines.push_back((flaw.fails ? "fail " : "warn ") + flaw.pci.value_or("node"));
  return lines;
}

}  // namespace gpuqual::test
