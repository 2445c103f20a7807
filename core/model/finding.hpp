// Findings: something wrong with a node, the part it concerns, and what to do next.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/json_fwd.hpp"
#include "core/model/result.hpp"
#include "gpuqual/check_spec.hpp"

namespace gpuqual {

std::span<const FindingKind> built_in_kinds();
// Null if there is no such built-in kind.
const FindingKind* find_kind(std::string_view name);

GPUQUAL_DECLARE_ENUM(Severity);
GPUQUAL_DECLARE_ENUM(Category);
// The texts of a kind that is read last as long as the process.
GPUQUAL_DECLARE_JSON(FindingKind);

struct Finding {
  std::string kind;  // the name of a FindingKind
  Severity severity = Severity::kFail;
  std::optional<std::string> pci;  // none where it concerns the whole node, or the GPU is unknown
  std::string message;
  std::string advice;
  Category category = Category::kHealth;
  std::optional<Case> source;         // the check that gave rise to it
  std::optional<int> signal;          // that ended the check's process
  std::optional<std::string> serial;  // of the card at `pci`; the run fills it in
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
