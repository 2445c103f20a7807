#include "core/model/check_spec.hpp"

#include <fmt/format.h>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"

namespace gpuqual {

const char* CheckSpec::modes_text() const {
  if (is_passive()) return "-";
  if (only_xnack) return to_string(*only_xnack);
  return once ? "first" : "both";
}

double CheckSpec::expected_seconds() const {
  constexpr double kPassive = 0.01;
  constexpr double kShort = 0.1;
  return seconds.value_or(is_passive() ? kPassive : kShort);
}

TextMap CheckSpec::units_by_figure() const {
  TextMap all = units;
  if (const auto others = all.extract("*")) {
    for (const std::string& figure : measures) all.try_emplace(figure, others.mapped());
  }
  return all;
}

std::optional<std::string> CheckSpec::unit_of(const std::string& figure) const {
  for (const auto& [pattern, unit] : units_by_figure()) {
    if (glob_matches(pattern, figure)) return unit;
  }
  return std::nullopt;
}

std::optional<std::string> why_no_code(const Gpu& gpu,
                                       const std::vector<std::string>& gpu_targets) {
  if (std::ranges::find(gpu_targets, gpu.gfx) != gpu_targets.end()) {
    return std::nullopt;
  }
  return fmt::format(
      "this build has no code for {0} ({1}), only for {2}: build with -DGPU_TARGETS={0}, using a "
      "ROCm whose compiler knows it, or leave the GPU out with --gpus",
      gpu.gfx, gpu.sku, join(gpu_targets));
}

GPUQUAL_ENUM_NAMES(Scope, "scope", "gpu", "together", "package", "node")
GPUQUAL_ENUM_NAMES(Runtime, "runtime", "started", "later", "never")
GPUQUAL_JSON_FIELDS(CheckSpec, name, purpose, level, finding, scope, runtime, only_xnack,
                    environment, provokes, idles_itself, once, alone_on_device, measures, units,
                    seconds)
GPUQUAL_JSON_FIELDS(BuildDescription, gpu_targets, checks)

}  // namespace gpuqual
