#include "core/model/finding_kind.hpp"

#include <algorithm>
#include <set>

#include "core/base/enum_names.hpp"

namespace gpuqual {

std::span<const FindingKind> built_in_kinds() {
  static constexpr FindingKind kKinds[] = {
#define GPUQUAL_KIND(constant, ...) kind::constant,
#include "core/model/finding_kinds.inc"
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
