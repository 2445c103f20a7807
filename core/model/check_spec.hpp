// How a program describes its checks, and how people name them.
#pragma once

#include <fnmatch.h>

#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/result.hpp"
#include "gpuqual/check_spec.hpp"

namespace gpuqual {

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
