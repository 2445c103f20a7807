// What a check declares about itself, so that the supervisor can plan it without running it.
#pragma once

#include <fnmatch.h>

#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"

namespace gpuqual {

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

// What `gpuqual-suites --describe` prints.
struct BuildDescription {
  std::vector<std::string> gpu_targets;
  std::vector<CheckSpec> checks;  // in the order in which they run
};

// Why the build cannot run on this GPU, if it has no code for it.
std::optional<std::string> why_no_code(const Gpu& gpu, const std::vector<std::string>& gpu_targets);

GPUQUAL_DECLARE_ENUM(Scope);
// People name checks and measurements by such patterns. Letter case does not count.
inline bool glob_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

// "Copy", of Copy.Pinned.
inline std::string suite_of(const std::string& check) { return check.substr(0, check.find('.')); }

// A suite's name stands for all its checks.
inline bool names_check(const std::string& pattern, const std::string& check) {
  return glob_matches(pattern, check) || glob_matches(pattern + ".*", check);
}

GPUQUAL_DECLARE_ENUM(Runtime);
GPUQUAL_DECLARE_JSON(CheckSpec);
GPUQUAL_DECLARE_JSON(BuildDescription);

}  // namespace gpuqual
