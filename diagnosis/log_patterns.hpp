// The wordings that the log scanner knows. Patterns are RE2, and ignore letter case.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/model/finding.hpp"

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
};

// Of the patterns of one kind that match a line, the first counts.
std::span<const LogPattern> log_patterns();

// What a line can tell that is no finding itself.
enum class Clue {
  kDriver,             // it is amdgpu's or KFD's
  kGpu,                // its address is an AMD GPU
  kGpuBridge,          // its address is a bridge on an AMD GPU's own board
  kBridgeBuses,        // it gives the buses behind a bridge
  kRecordOfGpu,        // the firmware's error record in progress is about an AMD GPU
  kRecordOfGpuBridge,  // ... or about a bridge on its board
  kRecordUncorrected,  // ... and its error was not corrected
  kIncident,           // nearby lines without an address are probably about the same GPU
  kHarmless,           // it is no driver-error, whatever its priority
  kUnread,             // a tool says that it has no log to show
  kNoEntry,            // a tool's heading or footer
};

struct LogClue {
  Clue clue;
  std::string_view regex;
};

std::span<const LogClue> log_clues();

}  // namespace gpuqual::diagnosis
