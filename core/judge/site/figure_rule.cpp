#include "core/judge/site/figure_rule.hpp"

#include <re2/re2.h>

#include "core/base/toml_table.hpp"

namespace gpuqual {

FigureRule read_figure_rule(const Table& table) {
  table.allow_only({"check", "name", "pattern", "unit", "better"});
  table.require({"check", "name"});
  FigureRule rule{.check = *table.text("check"),
                  .name = *table.text("name"),
                  .pattern = table.text("pattern"),
                  .unit = table.text("unit"),
                  .place = table.place()};
  if (const auto better = table.choice("better", {"higher", "lower"})) {
    rule.better = better == "higher" ? Better::kHigher : Better::kLower;
  }
  if (!rule.pattern) return rule;
  const RE2 pattern(*rule.pattern, RE2::Quiet);
  if (!pattern.ok()) throw table.error("pattern", "'pattern' is malformed: " + pattern.error());
  if (pattern.NumberOfCapturingGroups() != 1) {
    throw table.error("pattern", "'pattern' needs exactly one group in (), around the number");
  }
  return rule;
}

}  // namespace gpuqual
