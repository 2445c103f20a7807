#include "core/model/finding.hpp"

#include "core/base/json.hpp"

namespace gpuqual {

Finding make_finding(const FindingKind& kind, std::optional<std::string> pci, std::string message,
                     std::optional<Severity> severity) {
  return {.kind = kind,
          .severity = severity.value_or(kind.severity),
          .pci = std::move(pci),
          .message = std::move(message),
          .advice = std::string(kind.advice),
          .category = kind.category};
}

Finding finding_from(const Case& source, const FindingKind& kind, std::optional<std::string> pci,
                     const std::string& message, std::optional<Severity> severity) {
  Finding finding = make_finding(kind, std::move(pci), attributed(source, message), severity);
  finding.source = source;
  return finding;
}

Status status_for(Severity severity) {
  if (severity == Severity::kInfo) return Status::kPass;
  return severity == Severity::kWarn ? Status::kWarn : Status::kFail;
}

GPUQUAL_JSON_FIELDS(Finding, kind, severity, pci, message, advice, category, source, signal)

}  // namespace gpuqual
