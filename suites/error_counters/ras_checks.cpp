// Passive checks: does the GPU answer, and what errors does it have on record?
#include <sys/sysinfo.h>

#include <algorithm>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/pcie.hpp"
#include "fixtures/check/check.hpp"

namespace gpuqual {
namespace {

constexpr const char* kCountersAsleep = "the GPU is suspended, and is left asleep";

void report_unknown_counters(Check& check, const std::string& which) {
  check.warn("errors may go uncounted: " + which, {kind::kRasUnknown, check.gpu().device_pci()});
}

// Notes those that are not zero, and warns of those that cannot be read.
ErrorCounts counters_on_record(Check& check, bool (*is_wanted)(const std::string& name)) {
  ErrorCounts counts = check.monitor().call(check.gpu().index, request::ReadCounters());
  std::erase_if(counts, [&](const auto& entry) { return !is_wanted(entry.first); });
  std::vector<std::string> at_zero;
  for (const auto& [name, count] : counts) {
    if (count == 0) {
      at_zero.push_back(name);
    } else {
      check.note(name, count ? std::to_string(*count) : "unknown");
    }
  }
  if (!at_zero.empty()) check.note("at zero", join(at_zero));
  if (const auto unreadable = unreadable_counters(counts); !unreadable.empty()) {
    report_unknown_counters(check, join(unreadable) + " cannot be read");
  }
  return counts;
}

// The driver counts other blocks' errors even where it counts none of the memory's.
void report_uncounted_memory(Check& check) {
  if (is_on_host_fabric(check.gpu())) {
    check.not_judged("memory", "errors of its memory, which the host counts (EDAC)");
  } else if (should_count_ecc(check.gpu())) {
    report_unknown_counters(check, "the driver offers no ECC counter for the memory");
  }
}

// Beyond those that `gpuqual acknowledge` has accepted.
int64_t unaccepted(const Check& check, const std::string& counter, int64_t count) {
  Recollection past = check.setup().recollection.value_or(Recollection());
  return count - std::min(count, past.accepted_counts[check.gpu().device_pci()][counter]);
}

void measure_total(Check& check, const ErrorCounts& counts, const std::string& kind) {
  std::optional<double> total;
  for (const auto& [name, count] : counts) {
    if (count && name.ends_with('.' + kind))
      total = total.value_or(0) + static_cast<double>(*count);
  }
  if (total) check.measure(kind + "_errors", *total, "errors");
}

void measure_pcie_totals(Check& check, const ErrorCounts& counts) {
  std::map<std::string, double> totals;
  for (const auto& [name, count] : counts) {
    const char* figure = name == kReplayCounter           ? "pcie_replays"
                         : name.ends_with(".correctable") ? "pcie_corrections"
                                                          : "pcie_uncorrectable_errors";
    if (count) totals[figure] += static_cast<double>(*count);
  }
  // A healthy link corrects a few each day, so only the others are errors to `compare`.
  for (const auto& [figure, total] : totals)
    check.measure(figure, total, figure == "pcie_uncorrectable_errors" ? "errors" : "events");
}

int64_t minutes_since_boot() {
  struct sysinfo system {};
  sysinfo(&system);
  return system.uptime / 60 + 1;
}

}  // namespace

GPUQUAL_CHECK(Telemetry, Answers, .purpose = "The sensors answer in time", .level = Level::kHealth,
              .finding = kind::kNoTelemetry, .runtime = Runtime::kNever) {
  try {
    // Only a device's first partition has sensors.
    const Sample sample = check.monitor().sample(
        *std::ranges::find(check.node().gpus, check.gpu().device_pci(), &Gpu::device_pci));
    if (sample.sensors.empty() && check.gpu().virtual_function) {
      check.skip("the host keeps the sensors from this virtual function");
    }
    if (sample.sleep_state == SleepState::kRuntimeSuspend) {
      check.skip("the GPU is suspended, and reading a sensor would wake it");
    }
    if (sample.sensor(sensor::kReadFailure)) {
      const bool is_dead = sysfs::has_failed_to_resume(sysfs::pci_device(check.gpu().device_pci()));
      return check.fail(
          "the driver keeps failing to read the temperature or the clock",
          {is_dead ? kind::kResumeFailed : kind::kSensorFailure, check.gpu().device_pci()});
    }
    check.warn_unless(!sample.sensors.empty(), "no sensor can be read");
    if (!sample.sensors.empty() && !sample.sensor(sensor::kTemperature))
      check.not_measured("temperature", "the GPU shows no temperature, so its heat is unwatched");
  } catch (const MonitorTimeout& timeout) {
    check.fail(timeout.what(), kind::kSmiHang);
  }
}

GPUQUAL_CHECK(Ras, NoUncorrectableErrors, .purpose = "No uncorrectable error is on record",
              .level = Level::kHealth, .finding = kind::kRasUncorrectable,
              .runtime = Runtime::kNever,
              .measures = {"correctable_errors", "uncorrectable_errors"},
              .units = {{"*", "errors"}}) {
  const Gpu& gpu = check.gpu();
  const ErrorCounts counts = counters_on_record(check, [](const std::string& name) {
    return !is_pcie_counter(name) && name != kRetiredPageCounter;
  });
  if (counts.empty() && is_powered_down(gpu)) {
    // A run that wakes the GPU reads them then. Any other would clear a drained, idle node.
    const std::string reason = std::string("not measured: ") + kCountersAsleep;
    if (should_count_ecc(gpu) && check.setup().run_is_passive) check.block(reason);
    check.skip(reason);
  }
  if (counts.empty() && !should_count_ecc(gpu)) check.skip("the GPU offers no RAS counters");
  if (counts.empty()) {
    report_unknown_counters(check, "the driver offers no ECC counter");
  } else if (gpu.is_amd() && !counts.contains("umc.uncorrectable")) {
    report_uncounted_memory(check);
  }
  if (!gpu.hive_id.empty() && !counts.contains("xgmi_wafl.uncorrectable")) {
    check.not_measured("xgmi_wafl", "the driver offers no count of xGMI errors");
  }
  measure_total(check, counts, "correctable");
  measure_total(check, counts, "uncorrectable");
  for (const auto& [name, count] : counts) {
    if (!count || name.ends_with(".correctable")) continue;
    const std::string message = fmt::format("the {} count is {}", name, *count);
    if (name.ends_with(".uncorrectable")) {
      check.expect(unaccepted(check, name, *count) == 0, message, gpu.device_pci());
    } else if (unaccepted(check, name, *count) > 0) {
      check.warn(message, gpu.device_pci());
    }
  }
  if (const auto memory = counts.find("umc.uncorrectable");
      memory != counts.end() && !memory->second) {
    check.block("umc.uncorrectable cannot be read, so the memory's errors are unknown");
  }
}

// Only a flood fails, since enumeration and resets long past leave their errors here too.
GPUQUAL_CHECK(Ras, PcieErrors, .purpose = "The PCIe path to the GPU has few errors on record",
              .level = Level::kHealth, .finding = kind::kPcieAer, .runtime = Runtime::kNever,
              .measures = {"pcie_replays", "pcie_corrections", "pcie_uncorrectable_errors"},
              .units = {{"pcie_uncorrectable_errors", "errors"}, {"*", "events"}}) {
  const ErrorCounts counts = counters_on_record(check, is_pcie_counter);
  if (counts.empty()) check.skip("the platform offers no PCIe error counters");
  if (check.gpu().is_amd() && is_powered_down(check.gpu())) {
    check.not_measured(kReplayCounter, kCountersAsleep);
  }
  measure_pcie_totals(check, counts);
  const int64_t minutes = minutes_since_boot();
  for (const auto& [name, count] : counts) {
    if (!count) continue;
    const CounterMeaning meaning = meaning_of_counter(name);

    const auto severity =
        meaning.severity_of(unaccepted(check, name, *count), static_cast<double>(minutes));
    check.passed();
    if (!severity) continue;
    check.report(meaning.judged_by_rate ? *severity : Severity::kWarn,
                 fmt::format("the {} count is {}, {} minutes after boot", name, *count, minutes),
                 {meaning.finding, check.gpu().device_pci()});
  }
}

GPUQUAL_CHECK(Ras, EarlierErrors,
              .purpose = "No reset, fatal error or rise of a counter is left from between runs",
              .level = Level::kHealth, .finding = kind::kGpuReset, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const std::optional<Recollection>& past = check.setup().recollection;
  if (!past) check.skip("only `gpuqual run` keeps the node's memory");
  for (const Finding& incident : past->incidents) {
    const FindingKind* kind = find_kind(incident.kind);
    check.report(incident.severity, incident.message,
                 {kind != nullptr ? *kind : kind::kDriverError, incident.pci});
  }
  for (const auto& [part, why] : past->gaps) check.not_judged(part, why);
  if (past->damage) check.block(*past->damage);
  check.passed();
}

}  // namespace gpuqual
