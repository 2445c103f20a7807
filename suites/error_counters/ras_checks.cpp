// Passive checks: does the GPU answer, and what errors does it have on record?
#include <sys/sysinfo.h>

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

int64_t minutes_since_boot() {
  struct sysinfo system {};
  sysinfo(&system);
  return system.uptime / 60 + 1;
}

}  // namespace

GPUQUAL_CHECK(Telemetry, Answers, .purpose = "The sensors answer in time", .level = Level::kHealth,
              .finding = kind::kNoTelemetry, .runtime = Runtime::kNever) {
  if (check.gpu().partition > 0) check.skip("only a device's first partition has sensors");
  try {
    const Sample sample = check.monitor().sample(check.gpu());
    if (sample.sensors.empty() && check.gpu().virtual_function) {
      check.skip("the host keeps the sensors from this virtual function");
    }
    if (sample.sleep_state == SleepState::kRuntimeSuspend) {
      check.skip("the GPU is suspended, and reading a sensor would wake it");
    }
    check.warn_unless(!sample.sensors.empty(), "no sensor can be read");
  } catch (const MonitorTimeout& timeout) {
    check.fail(timeout.what(), kind::kSmiHang);
  }
}

GPUQUAL_CHECK(Ras, NoUncorrectableErrors, .purpose = "No uncorrectable error is on record",
              .level = Level::kHealth, .finding = kind::kRasUncorrectable,
              .runtime = Runtime::kNever) {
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
  for (const auto& [name, count] : counts) {
    if (!count || name.ends_with(".correctable")) continue;
    const std::string message = fmt::format("the {} count is {}", name, *count);
    if (name.ends_with(".uncorrectable")) {
      check.expect(*count == 0, message, gpu.device_pci());
    } else if (*count > 0) {
      check.warn(message, gpu.device_pci());
    }
  }
  if (const auto memory = counts.find("umc.uncorrectable");
      memory != counts.end() && !memory->second) {
    check.block("umc.uncorrectable cannot be read, so the memory's errors are unknown");
  }
}

// Nothing on record fails: enumeration and resets long past leave their errors here too.
GPUQUAL_CHECK(Ras, PcieErrors, .purpose = "The PCIe path to the GPU has few errors on record",
              .level = Level::kHealth, .finding = kind::kPcieAer, .runtime = Runtime::kNever) {
  const ErrorCounts counts = counters_on_record(check, is_pcie_counter);
  if (counts.empty()) check.skip("the platform offers no PCIe error counters");
  if (check.gpu().is_amd() && is_powered_down(check.gpu())) {
    check.not_measured(kReplayCounter, kCountersAsleep);
  }
  const int64_t minutes = minutes_since_boot();
  for (const auto& [name, count] : counts) {
    if (!count) continue;
    const CounterMeaning meaning = meaning_of_counter(name);

    if (*count <= (meaning.judged_by_rate ? kMostLinkErrorsPerMinute * minutes : 0)) {
      check.passed();
    } else {
      check.warn(fmt::format("the {} count is {}, {} minutes after boot", name, *count, minutes),
                 {meaning.finding, check.gpu().device_pci()});
    }
  }
}

}  // namespace gpuqual
