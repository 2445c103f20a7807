#include "runner/supervisor/memory_watch.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/node/locked_record.hpp"
#include "diagnosis/log_scanner.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/kernel_log_file.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual {
namespace {

// Feeds the records after `position`, and moves that on.
std::optional<std::string> scan_new_records(LogPosition& position, LogScanner& scanner) {
  // No kernel's log is larger, but one that is being flooded has no end.
  constexpr int kMostBatches = 64;
  static const RE2 kHeader(R"(^\d+,(\d+),(\d+),)", RE2::Latin1);
  KernelLogFile file;
  const LogPosition last = position;
  std::optional<int64_t> oldest;
  for (int batch = 0; batch < kMostBatches; ++batch) {
    const std::string records = file.read_records();
    if (records.empty()) break;
    for (const std::string& line : split(records, "\n")) {
      LogPosition at;
      if (!RE2::PartialMatch(line, kHeader, &at.sequence, &at.microseconds)) continue;
      if (!oldest) oldest = at.sequence;
      if (at.sequence > last.sequence || at.microseconds > last.microseconds) scanner.feed(line);
      position = {at.sequence, std::max(position.microseconds, at.microseconds)};
    }
  }
  if (file.take_overrun() || (last.sequence >= 0 && oldest.value_or(0) - 1 > last.sequence))
    return "lines of the kernel log were overwritten unread";
  return file.why_unread();
}

}  // namespace

MemoryFile memory_file_here() { return MemoryFile::of_node(current_virtual_node().has_value()); }

std::optional<std::string> take_a_look(NodeMemory& memory, const Inventory& node,
                                       const CountsByDevice& counts) {
  const double now = unix_seconds_now();
  memory.meet(node, boot_id(), now);
  for (const auto& [device, its_counts] : counts) memory.take_counts(device, its_counts, now);
  LogScanner scanner({.gpus = node.addresses(), .passing_states_only_warn = true});
  std::optional<std::string> why_unknown = scan_new_records(memory.log, scanner);
  for (const Finding& finding : scanner.findings()) memory.take_logged(finding, now);
  return why_unknown;
}

MemoryWatch::MemoryWatch(const Inventory& node, const std::vector<Phase>& plan, bool can_clear,
                         Recorder& recorder)
    : node_(node), recorder_(recorder) {
  for (const Phase& phase : plan) {
    for (const CheckSpec& check : phase.front().checks) {
      if (can_clear && !check.is_passive()) active_checks_.insert(check.name);
      reports_ = reports_ || check.name == "Ras.EarlierErrors";
    }
  }
}

// Without root the file cannot be changed, and the run goes by a copy of its own.
void MemoryWatch::look(const CountsByDevice& counts, const std::function<void(NodeMemory&)>& then) {
  const auto change = [&](NodeMemory& memory) {
    why_log_is_unknown_ = take_a_look(memory, node_, counts);
    then(memory);
  };
  try {
    NodeMemory stored;
    file_.update([&](NodeMemory& memory) {
      change(memory);
      stored = memory;
    });
    memory_ = stored;
  } catch (const std::runtime_error& error) {
    why_not_stored_ = error.what();
    change(memory_ ? *memory_ : memory_.emplace());
  }
}

Recollection MemoryWatch::begin(const CountsByDevice& counts, bool node_is_as_expected) {
  Recollection recollection;
  try {
    memory_ = file_.read();
  } catch (const std::runtime_error& error) {
    recollection.damage = error.what();
  }
  const bool had_memory = memory_.has_value();
  look(counts, [&](NodeMemory& memory) {
    memory.is_acknowledged = memory.is_acknowledged || node_is_as_expected;
  });
  const NodeMemory& memory = memory_.value();
  recollection.gpus_are_accepted = memory.is_acknowledged;
  if (why_log_is_unknown_)
    recollection.gaps["kernel log"] = "resets and errors between runs, as " + *why_log_is_unknown_;
  if (why_not_stored_ && !recollection.damage)
    recollection.gaps["memory"] = "this run is not remembered: " + *why_not_stored_;

  std::vector<Incident> incidents = memory.incidents;
  for (const KnownDevice& device : memory.devices) {
    if (device.is_gone || !counts.contains(device.pci)) continue;
    incidents.insert(incidents.end(), device.incidents.begin(), device.incidents.end());
    recollection.accepted_counts[device.pci] = device.accepted;
  }
  for (Incident& incident : incidents) {
    // With no memory at all, nothing tells whether an active run has cleared it long ago.
    if (incident.can_recover && why_not_stored_ && !had_memory)
      incident.finding.severity = std::min(incident.finding.severity, Severity::kWarn);
    if (incident.can_recover && !active_checks_.empty()) {
      kept_back_.push_back(incident);
    } else {
      recollection.incidents.push_back(incident.as_reported());
    }
  }
  return recollection;
}

// With no address among them if all have, for the incidents that name no GPU.
std::set<std::optional<std::string>> MemoryWatch::devices_that_passed() const {
  const Run& run = recorder_.run();
  std::set<std::optional<std::string>> passed;
  std::set<std::optional<std::string>> troubled;
  for (const Result& result : run.results) {
    if (!result.gpu) continue;
    const std::string device = run.node.find(*result.gpu)->device_pci();
    if (result.status >= Status::kBlocked) troubled.insert(device);
    if (result.status != Status::kSkip && active_checks_.contains(result.check))
      passed.insert(device);
  }
  for (const Finding& finding : run.findings) {
    if (finding.severity != Severity::kFail) continue;
    if (!finding.pci) return {};
    const Gpu* gpu = run.node.at(finding.pci);
    troubled.insert(gpu != nullptr ? gpu->device_pci() : finding.pci);
  }
  if (interruption()) return {};
  std::erase_if(passed, [&](const auto& device) { return troubled.contains(device); });
  const auto has_passed = [&](const Gpu& gpu) { return passed.contains(gpu.device_pci()); };
  if (std::ranges::all_of(node_.gpus, has_passed)) passed.insert(std::nullopt);
  return passed;
}

void MemoryWatch::end(const CountsByDevice& counts) {
  const std::set<std::optional<std::string>> passed = devices_that_passed();
  const auto is_over = [&](const Incident& incident) {
    return incident.can_recover && passed.contains(incident.finding.pci);
  };
  look(counts, [&](NodeMemory& memory) {
    std::erase_if(memory.incidents, is_over);
    for (KnownDevice& device : memory.devices) std::erase_if(device.incidents, is_over);
  });
  for (const Incident& incident : kept_back_) {
    const Finding& finding = incident.finding;
    if (is_over(incident)) {
      recorder_.report(
          kind::kRecovered, finding.pci,
          fmt::format("{}, noticed on {}: {}", finding.kind, incident.noticed, finding.message));
    } else if (reports_) {
      recorder_.record(incident.as_reported());
    }
  }
}

}  // namespace gpuqual
