#include "core/model/condition.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/enum_names.hpp"

namespace gpuqual {

GPUQUAL_ENUM_NAMES(Switch, "setting", "level", "clock", "cap")
GPUQUAL_JSON_FIELDS(Condition, idle_seconds, switched, on_any_gpu)

std::string describe(const std::optional<Condition>& condition) {
  if (!condition) return "";
  if (condition->switched) return fmt::format("switching {}", to_string(*condition->switched));
  return condition->idle_seconds > 0 ? fmt::format("after {:g} s idle", condition->idle_seconds)
                                     : "";
}

std::string label_of(const std::optional<Condition>& condition) {
  if (!condition) return "";
  if (condition->switched) return fmt::format("switch-{}", to_string(*condition->switched));
  if (condition->idle_seconds <= 0) return "";
  std::string label = fmt::format("idle-{:g}s", condition->idle_seconds);
  std::ranges::replace(label, '.', '_');  // Jenkins makes a tree of the dots
  return label;
}

}  // namespace gpuqual
