#include "core/model/finding.hpp"

#include "core/base/enum_names.hpp"

namespace gpuqual {

GPUQUAL_ENUM_NAMES(Severity, "severity", "info", "warn", "fail")
GPUQUAL_JSON_FIELDS(Finding, kind, severity, pci, message, advice)

}  // namespace gpuqual
