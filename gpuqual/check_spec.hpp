// What a check declares about itself, so that the supervisor can plan it without running it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuqual {

using TextMap = std::map<std::string, std::string>;

enum class Level { kHealth, kQuick, kStandard, kSoak };
enum class Xnack { kOff, kOn };

enum class Severity { kInfo, kWarn, kFail };

enum class Category {
  kHealth,         // something hangs, errs, overheats or is missing
  kCorrectness,    // data or results are wrong
  kSpeed,          // it does not count if another job shared the GPU
  kSetup,          // of the host, the software or the run
  kExplainsBlock,  // it says why a check could not judge, so not even --strict makes it a failure
};

// A check of your own declares its kinds as the built-in ones are, as constants.
struct FindingKind {
  std::string_view name;
  Severity severity = Severity::kFail;  // the usual one; whoever makes a finding may know better
  Category category = Category::kHealth;
  std::string_view meaning;
  std::string_view advice;

  // Findings carry their kind by name, since a stored run may have kinds that this build lacks.
  operator std::string() const { return std::string(name); }
  bool operator==(std::string_view other) const { return name == other; }
};

namespace kind {
#define GPUQUAL_KIND(constant, name, severity, category, meaning, advice)                      \
  inline constexpr FindingKind constant{name, Severity::severity, Category::category, meaning, \
                                        advice};
#include "gpuqual/finding_kinds.inc"
#undef GPUQUAL_KIND
}  // namespace kind

enum class Scope {
  kGpu,       // one GPU, in a process that it shares with other checks
  kTogether,  // a process of its own for each GPU, all started together while nothing else runs
  kPackage,   // likewise, but only one GPU of each package at a time
  kNode,      // one process that sees every GPU, while nothing else runs
};

enum class Runtime {
  kStarted,  // before the check begins, with the GPU selected and the XNACK mode confirmed
  kLater,    // by the check, with start_runtime(); it needs a scope other than kGpu
  kNever,    // a passive check: it has no XNACK mode, and is safe beside running jobs
};

struct CheckSpec {
  std::string purpose;
  Level level = Level::kQuick;
  FindingKind finding = kind::kWrongResult;  // of a failure, unless the check names another
  Scope scope = Scope::kGpu;
  Runtime runtime = Runtime::kStarted;
  std::optional<Xnack> only_xnack;
  TextMap environment;  // set before the runtime starts; needs a scope other than kGpu
  std::vector<std::string> provokes;  // kinds of kernel log finding that it causes on purpose
  bool idles_itself = false;          // so --idle adds no gap before it
  bool once = false;  // XNACK cannot matter to it, so a run has it in its first mode only
  bool alone_on_device = false;  // partitions share memory, so those of a device take turns at it
  std::vector<std::string> measures;  // the names of its figures, or globs, for a site's limits
  TextMap units;                      // by a name or a glob; that of "*" is for the other measures
  std::optional<double> seconds;      // on real hardware, in one XNACK mode, if it is not short
  std::string name;                   // Suite.Check; filled in on registration

  bool is_passive() const { return runtime == Runtime::kNever; }
  // For a measurement that is out of bounds. Only a kind about speed has the right advice, since a
  // slow sweep is no bad memory and a slow burn no heat.
  const FindingKind& speed_finding_or(const FindingKind& otherwise) const {
    return finding.category == Category::kSpeed ? finding : otherwise;
  }
  double expected_seconds() const;
  // `units`, with each of the measures that "*" stands for in its place.
  TextMap units_by_figure() const;
  // None if it declares none for this figure.
  std::optional<std::string> unit_of(const std::string& figure) const;
  // The XNACK modes in which it runs: both, on, off, first, or - for none.
  const char* modes_text() const;
};

}  // namespace gpuqual
