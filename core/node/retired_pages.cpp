#include "core/node/retired_pages.hpp"

#include "core/base/text.hpp"
#include "core/node/driver_version.hpp"
#include "core/profiles/architecture.hpp"

namespace gpuqual {

std::optional<RetiredPages> read_retired_pages(const Gpu& gpu, const sysfs::Path& root) {
  const auto text = read_text(sysfs::pci_device(gpu.device_pci(), root) / kRetiredPagesFile);
  if (!text) return std::nullopt;
  RetiredPages pages;
  for (const std::string& line : split(*text, "\r\n")) {
    // 0x0001a2b3 : 0x00001000 : R
    const std::vector<std::string> fields = split(line, " :");
    if (fields.size() != 3 || !parse_number(fields[0])) return std::nullopt;
    ++(fields[2] == "R" ? pages.reserved : fields[2] == "P" ? pages.pending : pages.unreservable);
  }
  return pages;
}

// The driver goes by the version of the security processor, and not by the product.
std::optional<int64_t> reserved_rows_threshold(const Gpu& gpu, const sysfs::Path& root) {
  constexpr int64_t kPagesInRow = 16;
  if (!architecture_of(gpu.gfx).retires_pages_by_rows) return std::nullopt;
  const sysfs::Path processor =
      sysfs::pci_device(gpu.device_pci(), root) / "ip_discovery/die/0/MP0/0";
  const auto part = [&](const char* name) { return read_number(processor / name); };
  const bool has_more_rows = part("major") == 13U && part("minor") == 0U && part("revision") == 14U;
  return kPagesInRow * (has_more_rows ? 16 : 8);
}

// As amdgpu_ras_validate_threshold() has it.
std::optional<int64_t> retirement_threshold(const Gpu& gpu, const Inventory& node,
                                            const sysfs::Path& root) {
  constexpr uint64_t kBytesForEachBadPage = 100 << 20;
  const auto parameter = node.amdgpu_parameters.find("bad_page_threshold");
  const std::string chosen = parameter == node.amdgpu_parameters.end() ? "-1" : parameter->second;
  if (const auto count = parse_count(chosen)) return *count > 0 ? count : std::nullopt;

  if (chosen == "-1" && driver_version(node) >= Version{6, 15}) {
    if (const auto by_rows = reserved_rows_threshold(gpu, root)) return by_rows;
  }
  const auto bytes = read_number(sysfs::pci_device(gpu.device_pci(), root) / "mem_info_vram_total");
  return std::max(bytes.value_or(0), gpu.memory_bytes) / kBytesForEachBadPage;
}

bool tells_page_states(const Inventory& node) { return driver_version(node) >= Version{6, 12}; }

}  // namespace gpuqual
