#include "core/model/finding.hpp"

#include <algorithm>
#include <set>

#include "core/base/enum_names.hpp"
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

GPUQUAL_JSON_FIELDS(Finding, kind, severity, pci, message, advice, category, source, signal, serial)

std::span<const FindingKind> built_in_kinds() {
  static constexpr FindingKind kKinds[] = {
#define GPUQUAL_KIND(constant, ...) kind::constant,
#include "gpuqual/finding_kinds.inc"
#undef GPUQUAL_KIND
  };
  return kKinds;
}

const FindingKind* find_kind(std::string_view name) {
  const auto kinds = built_in_kinds();
  const auto found = std::ranges::find(kinds, name, &FindingKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

GPUQUAL_ENUM_NAMES(Severity, "severity", "info", "warn", "fail")
GPUQUAL_ENUM_NAMES(Category, "category", "health", "correctness", "speed", "setup",
                   "explains-block")

void to_json(Json& json, const FindingKind& object) {
  json = {{"name", object.name},
          {"severity", object.severity},
          {"category", object.category},
          {"meaning", object.meaning},
          {"advice", object.advice}};
}

void from_json(const Json& json, FindingKind& object) {
  static std::set<std::string> texts;
  const auto lasting = [&](const char* key) -> std::string_view {
    return *texts.insert(json.at(key).get<std::string>()).first;
  };
  object = {lasting("name"), json.at("severity"), json.at("category"), lasting("meaning"),
            lasting("advice")};
}

}  // namespace gpuqual
