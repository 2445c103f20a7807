// A finding: something wrong with a node, the part it concerns, and what to do next.
#pragma once

#include "core/model/finding_kind.hpp"
#include "core/model/result.hpp"

namespace gpuqual {

struct Finding {
  std::string kind;  // the name of a FindingKind
  Severity severity = Severity::kFail;
  std::optional<std::string> pci;  // none where it concerns the whole node, or the GPU is unknown
  std::string message;
  std::string advice;
  Category category = Category::kHealth;
  std::optional<Case> source;  // the check that gave rise to it
  std::optional<int> signal;   // that ended the check's process
};

// The severity defaults to the kind's.
Finding make_finding(const FindingKind& kind, std::optional<std::string> pci, std::string message,
                     std::optional<Severity> severity = {});
// The same, from a check, which its message then names.
Finding finding_from(const Case& source, const FindingKind& kind, std::optional<std::string> pci,
                     const std::string& message, std::optional<Severity> severity = {});

// What a finding makes of the check in which it came up.
Status status_for(Severity severity);

GPUQUAL_DECLARE_JSON(Finding);

}  // namespace gpuqual
