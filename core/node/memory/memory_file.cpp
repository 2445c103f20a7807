#include "core/node/memory/memory_file.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/model/pci_address.hpp"
#include "core/node/locked_record.hpp"
#include "core/node/power/state_folder.hpp"

namespace gpuqual {
namespace {

constexpr int kMemoryVersion = 1;

void require_sense(const KnownDevice& device) {
  constexpr int kMostPartitions = 64;
  if (full_pci_address(device.pci) != device.pci)
    throw std::invalid_argument("a device has no PCI address");
  if (device.partitions < 1 || device.partitions > kMostPartitions)
    throw std::invalid_argument("a device has an impossible number of partitions");
  for (const KnownDevice::Counts* counts : {&device.counts, &device.accepted}) {
    for (const auto& [name, count] : *counts) {
      if (count < 0) throw std::invalid_argument("a count is negative");
    }
  }
}

NodeMemory parse_memory(const std::string& text, const std::filesystem::path& path) {
  int version = 0;
  try {
    const Json json = parse_bounded(text);
    if (!json.is_object()) throw std::invalid_argument("it is not a JSON object");
    version = json.at("version");
    if (version <= kMemoryVersion) {
      NodeMemory memory = json;
      for (const KnownDevice& device : memory.devices) require_sense(device);
      return memory;
    }
  } catch (const std::exception& error) {
    throw DamagedMemory(fmt::format("{} is damaged: {}; `gpuqual acknowledge` starts a new one",
                                    path.string(), error.what()));
  }
  throw std::runtime_error(fmt::format("{} has version {}, and this gpuqual knows version {}",
                                       path.string(), version, kMemoryVersion));
}

}  // namespace

MemoryFile MemoryFile::of_node(bool is_virtual) {
  const char* chosen = getenv("GPUQUAL_MEMORY_DIR");
  const char* name = is_virtual ? "rehearsal" : "node";
  if (chosen != nullptr && *chosen != '\0') return {chosen, name};
  return {is_virtual ? state_folder() : "/var/lib/gpuqual", name};
}

std::optional<NodeMemory> MemoryFile::read() const {
  const std::optional<std::string> text = read_text(path());
  return text ? std::optional(parse_memory(*text, path())) : std::nullopt;
}

void MemoryFile::update(const std::function<void(NodeMemory&)>& change) const {
  const LockedRecord record(folder_, name_, "another run of gpuqual holds " + path().string());
  const std::optional<std::string> text = record.read();
  NodeMemory memory = text ? parse_memory(*text, path()) : NodeMemory();
  change(memory);
  Json json{{"version", kMemoryVersion}};
  to_json(json, memory);
  record.write(dump(json, 2) + '\n');
}

}  // namespace gpuqual
