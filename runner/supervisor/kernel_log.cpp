#include "runner/supervisor/kernel_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"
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
    : recorder_(recorder), fd_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (fd_ < 0) {
    recorder.report(kind::kLogUnread, std::nullopt,
                    fmt::format("the kernel log is unread: {}: {}", path, std::strerror(errno)));
    return;
  }
  lseek(fd_, 0, SEEK_END);
  for (const Gpu& gpu : node.gpus) {
    all_gpus_.push_back(gpu.pci);
    // The driver logs for all partitions under the address of the first.
    const auto shares_it = [&](const Gpu& other) {
      return first_function(other.pci) == first_function(gpu.pci);
    };
    if (std::ranges::none_of(tested, shares_it)) untested_gpus_.push_back(gpu.pci);
  }
  for (const AbsentGpu& gpu : node.absent) {
    all_gpus_.push_back(gpu.pci);
    untested_gpus_.push_back(gpu.pci);
  }
}

KernelLog::~KernelLog() {
  if (fd_ >= 0) close(fd_);
}

std::string KernelLog::read_records() {
  // A flooding driver must not keep the supervisor from its deadlines.
  constexpr size_t kMostBytes = 1 << 20;
  std::string records;
  std::array<char, 8192> record;
  while (fd_ >= 0 && (records.size() < kMostBytes || !records.ends_with('\n'))) {
    const ssize_t count = read(fd_, record.data(), record.size());
    if (count > 0) {
      records.append(record.data(), count);
    } else if (count < 0 && errno == EPIPE) {
      recorder_.report(kind::kLogUnread, std::nullopt, "kernel log lines were overwritten unread");
    } else {
      break;
    }
  }
  return records;
}

void KernelLog::advance() {
  for (Suppressed& suppressed : suppressions_) {
    if (!suppressed.holder.expired()) suppressed.last_held = Clock::now();
  }
  const std::string records = read_records();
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
  if (fd_ < 0) return std::nullopt;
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
