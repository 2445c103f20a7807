// The wordings that the log scanner knows. Patterns are RE2, and ignore letter case.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/model/finding.hpp"
#include "diagnosis/log_clues.hpp"

namespace gpuqual::diagnosis {

// What else must hold for a wording to be a GPU's trouble.
enum class Needs {
  kNothing,     // only AMD's GPU software says it
  kDriver,      // other drivers say it too: the line must name amdgpu or KFD
  kGpuAddress,  // said of any PCI device: that must be a GPU, or a bridge above one
  kFailedInit,  // harmless unless the GPU then fails to start
};

struct LogPattern {
  const FindingKind& kind;
  Needs needs;
  std::string_view regex;
  std::optional<Severity> severity;  // where it differs from the kind's
  std::string_view address_after;    // where the device meant is not the line's first address
  bool is_passing_state = false;     // it ends by itself, as throttling does
  std::optional<Clue> only_with;     // some line of the input must show this
  std::optional<Clue> unless;        // ... and none this
  bool is_symptom = false;           // it counts only if nothing in the input explains it
  std::string_view advice;           // where the kind's does not fit
  bool is_for_pastes = false;        // set for all of pasted_patterns()

  // Whether it takes the whole input to tell if a line with this wording counts.
  bool is_conditional() const {
    return needs == Needs::kFailedInit || only_with || unless || is_symptom;
  }
};

// Of the patterns of one kind that match a line, the first counts.
std::span<const LogPattern> log_patterns();

// The part of them that only `diagnose` uses.
std::span<const LogPattern> pasted_patterns();

}  // namespace gpuqual::diagnosis
