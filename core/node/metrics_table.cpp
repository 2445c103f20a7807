#include "core/node/metrics_table.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/node/sysfs.hpp"

namespace gpuqual {

std::string read_metrics_table(const Gpu& gpu) {
  constexpr size_t kLargestSysfsFile = 4096;
  std::ifstream file(sysfs::pci_device(gpu.device_pci()) / "gpu_metrics", std::ios::binary);
  std::string table(kLargestSysfsFile, '\0');
  file.read(table.data(), std::ssize(table));
  table.resize(file.gcount());
  return table;
}

std::optional<int> metrics_revision(std::string_view table) {
  if (table_field<uint8_t>(table, 2) != 1) return std::nullopt;
  return table_field<uint8_t>(table, 3);
}

// The list is packed. Each attribute is a word that gives its type, id and count, then its values.
std::string_view listed_attribute(std::string_view table, unsigned id) {
  constexpr uint64_t kWidestType = 7;  // two types, unsigned and signed, for each width
  size_t offset = 8;
  while (const auto word = table_field<uint64_t>(table, offset)) {
    const uint64_t type = *word >> 20 & 0xf;
    if (type > kWidestType) break;
    const size_t bytes = (*word & 0x3ff) << type / 2;
    offset += sizeof *word;
    if ((*word >> 10 & 0x3ff) == id) return table.substr(offset, bytes);
    offset += bytes;
  }
  return {};
}

std::optional<XgmiPorts> xgmi_ports(std::string_view metrics_table) {
  using States = std::array<uint16_t, 8>;
  constexpr uint16_t kDown = 0;
  constexpr uint16_t kUp = 1;  // a port that is disabled has all bits set
  constexpr size_t kOffset = 264;
  constexpr unsigned kAttributeId = 31;
  const int revision = metrics_revision(metrics_table).value_or(0);
  if (revision < 7 || revision > 9) return std::nullopt;
  const auto states = revision == 9
                          ? table_field<States>(listed_attribute(metrics_table, kAttributeId), 0)
                          : table_field<States>(metrics_table, kOffset);
  if (!states) return std::nullopt;
  const XgmiPorts ports{static_cast<int>(std::ranges::count(*states, kUp)),
                        static_cast<int>(std::ranges::count(*states, kDown))};
  return ports.up + ports.down > 0 ? std::optional(ports) : std::nullopt;
}

}  // namespace gpuqual
