#include "core/node/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// The value in the first line that is `key`, `separator` and a value.
std::optional<std::string> keyed_value(const sysfs::Path& path, const std::string& key,
                                       char separator) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t at = line.find(separator);
    if (at != std::string::npos && trimmed(line.substr(0, at)) == key)
      return trimmed(line.substr(at + 1));
  }
  return std::nullopt;
}

std::optional<std::string> firmware_table_text(const sysfs::Path& root,
                                               std::initializer_list<const char*> files) {
  std::vector<std::string> parts;
  for (const char* file : files) {
    if (const auto text = real_label(read_text(root / "sys/class/dmi/id" / file)))
      parts.push_back(*text);
  }
  return parts.empty() ? std::nullopt : std::optional(join(parts, " "));
}

std::optional<std::string> operating_system(const sysfs::Path& root) {
  auto name = keyed_value(root / "etc/os-release", "PRETTY_NAME", '=');
  if (!name) name = keyed_value(root / "usr/lib/os-release", "PRETTY_NAME", '=');
  if (name) std::erase_if(*name, [](char letter) { return letter == '"' || letter == '\''; });
  return real_label(name);
}

std::optional<uint64_t> usable_memory_bytes(const sysfs::Path& root) {
  const auto words = split(keyed_value(root / "proc/meminfo", "MemTotal", ':').value_or(""), " ");
  const auto kibibytes = words.empty() ? std::nullopt : parse_number(words.front());
  return kibibytes ? std::optional(*kibibytes << 10) : std::nullopt;
}

// From "0-63,128-191".
std::optional<int> online_cpu_threads(const sysfs::Path& root) {
  int threads = 0;
  for (const std::string& range :
       split(read_text(root / "sys/devices/system/cpu/online").value_or(""), ",")) {
    const std::vector<std::string> ends = split(range, "-");
    const auto first = ends.empty() ? std::nullopt : parse_count(ends.front());
    const auto last = ends.empty() ? std::nullopt : parse_count(ends.back());
    if (!first || !last || *last < *first || *last > 1 << 16) return std::nullopt;
    threads += static_cast<int>(*last - *first) + 1;
  }
  return threads > 0 ? std::optional(threads) : std::nullopt;
}

// A virtual function, or a device in software, is no further NIC.
std::optional<int> count_rdma_nics(const sysfs::Path& root) {
  std::error_code unreadable;
  if (!exists(root / "sys/class", unreadable)) return std::nullopt;
  const auto is_hardware = [&](const sysfs::Path& nic) {
    return exists(nic / "device", unreadable) && !exists(nic / "device/physfn", unreadable);
  };
  return static_cast<int>(
      std::ranges::count_if(list_folder(root / "sys/class/infiniband"), is_hardware));
}

// Where the FRU EEPROM cannot be read, amdgpu shows the chip's id, which is on no label.
bool is_unique_id(const std::string& serial, const sysfs::Path& device, const Gpu& gpu) {
  const auto number = parse_number("0x" + serial);
  const std::string id = read_text(device / "unique_id").value_or(gpu.unique_id);
  return number && number == parse_number("0x" + id);
}

}  // namespace

std::optional<std::string> real_label(const std::optional<std::string>& text) {
  constexpr std::array kFillers = {"n/a",
                                   "none",
                                   "unknown",
                                   "not specified",
                                   "not applicable",
                                   "default string",
                                   "to be filled by o.e.m.",
                                   "system serial number",
                                   "0123456789"};
  if (!text) return std::nullopt;
  // An EEPROM that was never written holds 0xff.
  const std::string label = trimmed(text->substr(0, text->find_first_of("\xff\n\0", 0, 3)));
  if (label.find_first_not_of('0') == std::string::npos ||
      std::ranges::count(kFillers, lower_case(label)) > 0) {
    return std::nullopt;
  }
  return printable(label);
}

std::optional<std::string> read_pcie_slot(const std::string& pci, const sysfs::Path& root) {
  std::map<std::string, std::string> slots;  // by an address without its function
  for (const sysfs::Path& slot : list_folder(root / "sys/bus/pci/slots")) {
    if (const auto address = read_text(slot / "address"))
      slots.try_emplace(*address, slot.filename());
  }
  std::error_code missing;
  for (sysfs::Path device = canonical(sysfs::pci_device(pci, root), missing);
       device.has_relative_path(); device = device.parent_path()) {
    const auto slot = slots.find(device.stem());
    if (slot != slots.end()) return "PCIe " + slot->second;
  }
  return std::nullopt;
}

void read_card_identity(Gpu& gpu, const sysfs::Path& root) {
  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  gpu.serial = real_label(read_text(device / "serial_number"));
  if (gpu.serial && is_unique_id(*gpu.serial, device, gpu)) gpu.serial.reset();
  gpu.part_number = real_label(read_text(device / "product_number"));
  // On a baseboard of MI300 or later, a GPU's place in the hive is its socket, as amd-smi has it.
  const bool is_module = gpu.device_xcds() > 1 && !gpu.shares_host_memory();
  const auto socket = is_module ? read_number(device / "xgmi_physical_id") : std::nullopt;
  gpu.slot = socket ? fmt::format("OAM {}", *socket) : read_pcie_slot(gpu.device_pci(), root);
}

HostFacts read_host_facts(const sysfs::Path& root) {
  return {.model = firmware_table_text(root, {"sys_vendor", "product_name"}),
          .serial = firmware_table_text(root, {"product_serial"}),
          .bios = firmware_table_text(root, {"bios_version"}),
          .cpu = real_label(keyed_value(root / "proc/cpuinfo", "model name", ':')),
          .cpu_threads = online_cpu_threads(root),
          .memory_bytes = usable_memory_bytes(root),
          .os = operating_system(root),
          .nics = count_rdma_nics(root)};
}

std::optional<std::string> read_rocm_version(const sysfs::Path& root) {
  const char* chosen = getenv("ROCM_PATH");
  const sysfs::Path rocm = chosen != nullptr && *chosen != '\0' ? chosen : "/opt/rocm";
  return real_label(read_text(root / rocm.relative_path() / ".info/version"));
}

}  // namespace gpuqual
