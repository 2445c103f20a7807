// The one table of finding kinds: what each means, how bad it is, and what to do next.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/model/finding.hpp"

namespace gpuqual {

struct FindingKind {
  std::string_view kind;
  Severity severity;  // the default; whoever makes a finding may know better
  std::string_view meaning;
  std::string_view advice;
};

std::span<const FindingKind> finding_kinds();

// Null where the table has no such kind.
const FindingKind* find_kind(std::string_view kind);

// A finding with the kind's severity and advice. Throws std::invalid_argument on an unknown kind.
Finding make_finding(std::string_view kind, std::optional<std::string> pci, std::string message);

}  // namespace gpuqual
