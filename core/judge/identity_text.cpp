#include "core/judge/identity_text.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace gpuqual {

std::string card_text(const Gpu& gpu) {
  std::vector<std::string> parts;
  if (gpu.serial) parts.push_back("serial " + *gpu.serial);
  if (gpu.part_number) parts.push_back("part " + *gpu.part_number);
  if (gpu.slot) parts.push_back("slot " + *gpu.slot);
  return join(parts);
}

std::vector<std::pair<std::string, std::string>> describe_host(const HostFacts& host) {
  std::vector<std::pair<std::string, std::string>> facts;
  if (host.model) facts.emplace_back("Model", *host.model);
  if (host.serial) facts.emplace_back("Host's serial", *host.serial);
  if (host.bios) facts.emplace_back("BIOS", *host.bios);
  if (host.cpu) {
    facts.emplace_back(
        "CPU", *host.cpu + (host.cpu_threads ? ", " + counted(*host.cpu_threads, "thread") : ""));
  }
  if (host.memory_bytes) {
    facts.emplace_back(
        "Memory", fmt::format("{:.1f} GiB", static_cast<double>(*host.memory_bytes) / (1 << 30)));
  }
  if (host.os) facts.emplace_back("OS", *host.os);
  if (host.nics) facts.emplace_back("RDMA NICs", std::to_string(*host.nics));
  return facts;
}

}  // namespace gpuqual
