#include "core/judge/compare/comparison.hpp"

#include <fmt/core.h>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/noise.hpp"

namespace gpuqual {

GPUQUAL_ENUM_NAMES(Deviation, "deviation", "slower", "failing", "warning", "faster", "recovered")

double FigureGap::lag() const { return lag_of(value, reference, key->better); }

bool RunComparison::found_something() const {
  return !outliers.empty() || !problems.empty() || !odd_settings.empty();
}

int RunComparison::exit_code() const {
  if (found_something()) return 1;
  return results_compared > 0 ? 0 : kExitBadInput;
}

std::string kind_of(const NodeSeen& node) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : node.gpus) ++counts[kind_of(gpu)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts) parts.push_back(fmt::format("{} x {}", count, kind));
  return parts.empty() ? "no GPU" : join(parts, " and ");
}

}  // namespace gpuqual
