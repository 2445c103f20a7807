#include "runner/supervisor/kernel_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "diagnosis/log_scanner.hpp"

namespace gpuqual {
namespace {

constexpr size_t kKeptLines = 200;
constexpr Seconds kLateLogging = 2s;

bool lists(const std::vector<std::string>& list, const std::optional<std::string>& item) {
  return std::ranges::find(list, item) != list.end();
}

}  // namespace

KernelLog::KernelLog(const Inventory& node, const std::vector<Gpu>& tested, Recorder& recorder,
                     const std::string& path)
    : recorder_(recorder), file_(path), all_gpus_(node.addresses()) {
  if (file_.why_unread()) recorder.report(kind::kLogUnread, std::nullopt, *file_.why_unread());
  file_.skip_to_end();
  for (const std::string& pci : all_gpus_) {
    // The driver logs for all partitions under the address of the first, which may be hidden.
    const auto shares_it = [&](const Gpu& gpu) {
      return gpu.pci == pci || gpu.device_pci() == pci;
    };
    if (std::ranges::none_of(tested, shares_it)) untested_gpus_.push_back(pci);
  }
}

void KernelLog::advance() {
  for (Suppressed& suppressed : suppressions_) {
    if (!suppressed.holder.expired()) suppressed.last_held = Clock::now();
  }
  const std::string records = file_.read_records();
  if (file_.take_overrun())
    recorder_.report(kind::kLogUnread, std::nullopt, "kernel log lines were overwritten unread");
  if (!records.empty()) {
    for (const std::string& line : split(records, "\n")) {
      if (!line.starts_with(' '))
        lines_.emplace_back(recorder_.now(), line);  // not its KEY=value lines
      if (lines_.size() > kKeptLines) lines_.pop_front();
    }
    LogScanner scanner({.gpus = all_gpus_, .report_unknown_errors = true});
    scanner.feed(records);
    for (const Finding& finding : scanner.findings()) {
      if (!concerns_run(finding)) continue;
      const Sort key{finding.kind, finding.pci, finding.severity};
      if (!latest_.contains(key)) recorder_.record(finding);
      latest_[key] = {recorder_.now(), finding};
    }
  }
  std::erase_if(suppressions_, [](const Suppressed& suppressed) {
    return since(suppressed.last_held) > kLateLogging;
  });
}

bool KernelLog::concerns_run(const Finding& finding) const {
  const auto covers = [&](const Suppressed& suppressed) {
    // The later lines of a report, read apart from its first, look like errors of no known kind.
    return (!suppressed.pci || !finding.pci || suppressed.pci == finding.pci) &&
           (lists(suppressed.kinds, finding.kind) || finding.kind == kind::kDriverError);
  };
  return !lists(untested_gpus_, finding.pci) && std::ranges::none_of(suppressions_, covers);
}

KernelLog::Suppression KernelLog::suppress(const std::optional<std::string>& pci,
                                           const std::vector<std::string>& kinds) {
  if (kinds.empty()) return nullptr;
  Suppression holder = std::make_shared<int>();
  suppressions_.push_back({pci, kinds, holder});
  return holder;
}

std::optional<std::vector<std::string>> KernelLog::lines_since(double time) const {
  if (file_.why_unread()) return std::nullopt;
  std::vector<std::string> lines;
  for (const auto& [logged, line] : lines_) {
    if (logged >= time) lines.push_back(line);
  }
  return lines;
}

std::optional<Finding> KernelLog::worst_since(double time,
                                              const std::optional<std::string>& pci) const {
  std::optional<Finding> worst;
  for (const auto& [key, entry] : latest_) {
    const auto& [logged, finding] = entry;
    if (logged < time || (pci && finding.pci != pci)) continue;
    if (!worst || finding.severity > worst->severity) worst = finding;
  }
  return worst;
}

}  // namespace gpuqual
