#include "core/node/error_counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "core/node/driver_version.hpp"
#include "core/node/pcie.hpp"
#include "core/profiles/architecture.hpp"

namespace gpuqual {
namespace {

// The number that follows `label` in text such as "ue: 0\nce: 2" or "TOTAL_ERR_COR 5".
std::optional<int64_t> count_after(const std::string& label, const std::string& text) {
  const std::vector<std::string> words = split(text, ": \r\n");
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == label) return parse_count(words[i + 1]);
  }
  return std::nullopt;
}

// umc_err_count, or aca_umc where the driver takes errors from the firmware's banks, as newer ones
// do on MI300 and later. Empty for other files.
std::string block_counted_by(const std::string& file) {
  constexpr std::string_view kPrefix = "aca_";
  constexpr std::string_view kSuffix = "_err_count";
  if (file.starts_with(kPrefix)) return file.substr(kPrefix.size());
  return file.ends_with(kSuffix) ? file.substr(0, file.size() - kSuffix.size()) : "";
}

// Not through rocm-smi: version 5 aborts on the third line that newer drivers print.
void read_ecc_blocks(const sysfs::Path& folder, ErrorCounts& counts) {
  for (const sysfs::Path& file : list_folder(folder)) {
    const std::string block = block_counted_by(file.filename());
    if (block.empty()) continue;
    const std::string text = read_text(file).value_or("");
    counts[block + ".correctable"] = count_after("ce", text);
    counts[block + ".uncorrectable"] = count_after("ue", text);
    if (const auto deferred = count_after("de", text)) counts[block + ".deferred"] = deferred;
  }
}

// The N of version 13.0.N, or else 0. The driver goes by that, and not by the product.
uint64_t security_processor_revision(const Gpu& gpu, const sysfs::Path& root) {
  const sysfs::Path processor =
      sysfs::pci_device(gpu.device_pci(), root) / "ip_discovery/die/0/MP0/0";
  const auto part = [&](const char* name) { return read_number(processor / name); };
  return part("major") == 13U && part("minor") == 0U ? part("revision").value_or(0) : 0;
}

}  // namespace

bool is_powered_down(const Gpu& gpu, const sysfs::Path& root) {
  return sysfs::may_be_asleep(sysfs::pci_device(gpu.device_pci(), root));
}

// xGMI errors are those of the block xgmi_wafl. The file xgmi_error is left alone: a read clears it
// for everyone, can put an error in the kernel log, and always fails on MI300.
ErrorCounts read_amdgpu_counters(const Gpu& gpu, const sysfs::Path& root) {
  ErrorCounts counts;
  if (is_powered_down(gpu, root)) return counts;
  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  read_ecc_blocks(device / "ras", counts);
  std::error_code ignored;
  if (exists(device / kRetiredPagesFile, ignored)) {
    const auto pages = read_retired_pages(gpu, root);
    if (pages || !gpu.virtual_function)
      counts[kRetiredPageCounter] = pages ? std::optional(pages->total()) : std::nullopt;
  }
  // The link of a virtual function is its host's. Only newer drivers withhold the file from it.
  if (!gpu.virtual_function && exists(device / "pcie_replay_count", ignored)) {
    counts[kReplayCounter] = read_count(device / "pcie_replay_count");
  }
  return counts;
}

ErrorCounts read_aer_counters(const Gpu& gpu, const sysfs::Path& root) {
  ErrorCounts counts;
  std::error_code missing;
  for (const sysfs::Path& port : pcie_ports(gpu, root)) {
    for (const auto& [kind, total] : {std::pair{"correctable", "TOTAL_ERR_COR"},
                                      {"nonfatal", "TOTAL_ERR_NONFATAL"},
                                      {"fatal", "TOTAL_ERR_FATAL"}}) {
      const sysfs::Path file = port / fmt::format("aer_dev_{}", kind);
      if (!exists(file, missing)) continue;
      counts[fmt::format("aer.{}.{}", port.filename().string(), kind)] =
          count_after(total, read_text(file).value_or(""));
    }
  }
  return counts;
}

// Vega 10 has no counters, the host of a virtual function may keep them, and the memory of an APU
// is the CPU's to watch.
bool should_count_ecc(const Gpu& gpu) {
  return gpu.is_amd() && gpu.sku_facts && !gpu.virtual_function && !gpu.shares_host_memory() &&
         !architecture_of(gpu.gfx).lacks_ecc;
}

CounterMeaning meaning_of_counter(const std::string& name) {
  const bool corrected = name.ends_with(".correctable");
  if (name == kReplayCounter) return {kind::kPcieReplays, Severity::kWarn, true};
  if (name == kRetiredPageCounter) return {kind::kBadPage, Severity::kWarn};
  if (is_pcie_counter(name)) {
    return {kind::kPcieAer, corrected ? Severity::kWarn : Severity::kFail, corrected};
  }
  if (corrected) return {kind::kRasCorrectable, Severity::kWarn};
  // A deferred error has spoilt data that nothing has used yet.
  return {kind::kRasUncorrectable, name.ends_with(".deferred") ? Severity::kWarn : Severity::kFail};
}

std::optional<Severity> CounterMeaning::severity_of(int64_t count, double minutes) const {
  if (!judged_by_rate) return count > 0 ? std::optional(severity) : std::nullopt;
  const double rate = static_cast<double>(count) / std::max(minutes, 1.0);
  if (rate <= kMostLinkErrorsPerMinute) return std::nullopt;
  return rate > kFailingLinkErrorsPerMinute ? Severity::kFail : severity;
}

bool is_pcie_counter(const std::string& name) {
  return name == kReplayCounter || name.starts_with("aer.");
}

std::vector<std::string> unreadable_counters(const ErrorCounts& counts) {
  std::vector<std::string> names;
  for (const auto& [name, count] : counts) {
    if (!count) names.push_back(name);
  }
  return names;
}

std::optional<RetiredPages> read_retired_pages(const Gpu& gpu, const sysfs::Path& root) {
  const auto text = read_text(sysfs::pci_device(gpu.device_pci(), root) / kRetiredPagesFile);
  // A guest's list is empty whatever the card has, unless its driver can ask the host.
  if (!text || (text->empty() && gpu.virtual_function)) return std::nullopt;
  RetiredPages pages;
  for (const std::string& line : split(*text, "\r\n")) {
    // 0x0001a2b3 : 0x00001000 : R
    const std::vector<std::string> fields = split(line, " :");
    if (fields.size() != 3 || !parse_number(fields[0])) return std::nullopt;
    ++(fields[2] == "R" ? pages.reserved : fields[2] == "P" ? pages.pending : pages.unreservable);
    pages.list.push_back(fields[0] + (fields[2] == "R"   ? " reserved"
                                      : fields[2] == "P" ? " pending"
                                                         : " unreservable"));
  }
  return pages;
}

std::optional<int64_t> reserved_rows_threshold(const Gpu& gpu, const sysfs::Path& root) {
  constexpr int64_t kPagesInRow = 16;
  constexpr int64_t kSpareRows = 8;
  const uint64_t revision = security_processor_revision(gpu, root);
  const bool has_rows = std::set<uint64_t>{2, 6, 12, 14, 15}.contains(revision);
  if (!has_rows && !architecture_of(gpu.gfx).retires_pages_by_rows) return std::nullopt;
  return kPagesInRow * kSpareRows;
}

// As amdgpu_ras_validate_threshold() has it.
std::optional<int64_t> retirement_threshold(const Gpu& gpu, const Inventory& node,
                                            const sysfs::Path& root) {
  constexpr uint64_t kBytesForEachBadPage = 100 << 20;
  const auto parameter = node.amdgpu_parameters.find("bad_page_threshold");
  const std::string chosen = parameter == node.amdgpu_parameters.end() ? "-1" : parameter->second;
  if (const auto count = parse_count(chosen)) return *count > 0 ? count : std::nullopt;

  if (chosen == "-1" && driver_version(node) >= Version{6, 15}) {
    const bool is_doubled =
        security_processor_revision(gpu, root) == 14 && driver_version(node) < Version{7, 2};
    if (const auto by_rows = reserved_rows_threshold(gpu, root))
      return *by_rows * (is_doubled ? 2 : 1);
  }
  const auto bytes = read_number(sysfs::pci_device(gpu.device_pci(), root) / "mem_info_vram_total");
  return std::max(bytes.value_or(0), gpu.memory_bytes) / kBytesForEachBadPage;
}

bool tells_page_states(const Inventory& node) { return driver_version(node) >= Version{6, 12}; }

}  // namespace gpuqual
