// A finding: something wrong with a node, the part it concerns, and what to do next.
#pragma once

#include <optional>
#include <string>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

enum class Severity { kInfo, kWarn, kFail };

struct Finding {
  std::string kind;  // a row of the table in diagnosis/
  Severity severity = Severity::kFail;
  std::optional<std::string> pci;  // none where it concerns the whole node, or the GPU is unknown
  std::string message;
  std::string advice;
};

GPUQUAL_DECLARE_ENUM(Severity);
GPUQUAL_DECLARE_JSON(Finding);

}  // namespace gpuqual
