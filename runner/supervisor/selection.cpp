#include "runner/supervisor/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/child.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace gpuqual {

BuildDescription describe_build() {
  Child suites({gpuqual_program("gpuqual-suites"), "--describe"});
  std::string last_line;
  constexpr Seconds kPatience = 60s;
  for (const auto began = Clock::now(); since(began) < kPatience;) {
    const auto line = suites.output().read_line(kPatience);
    if (!line) break;
    if (line->starts_with('{')) return Json::parse(*line);
    last_line = *line;
  }
  throw std::runtime_error("gpuqual-suites does not start: " + last_line);
}

Selection select_checks(const std::vector<CheckSpec>& checks, Level level,
                        const std::string& filter) {
  const size_t dash = std::min(filter.find('-'), filter.size());
  const std::vector<std::string> wanted = split(filter.substr(0, dash), ",: ");
  const std::vector<std::string> excluded = split(filter.substr(dash), ",: -");

  Selection selection{.unmatched_patterns = wanted};
  for (const CheckSpec& check : checks) {
    const auto matches = [&](const std::string& pattern) {
      return names_check(pattern, check.name);
    };
    if (check.level > level) continue;
    if (!wanted.empty() && std::none_of(wanted.begin(), wanted.end(), matches)) continue;
    std::erase_if(selection.unmatched_patterns, matches);
    if (std::none_of(excluded.begin(), excluded.end(), matches)) selection.checks.push_back(check);
  }
  return selection;
}

std::vector<CheckSpec> require_checks(const std::vector<CheckSpec>& checks, Level level,
                                      const std::string& filter) {
  const Selection selection = select_checks(checks, level, filter);
  if (selection.unmatched_patterns.empty() && !selection.checks.empty()) return selection.checks;
  throw std::invalid_argument(fmt::format(
      "'{}' selects no check{}; see `gpuqual list`",
      selection.unmatched_patterns.empty() ? filter : join(selection.unmatched_patterns),
      level < Level::kStandard ? fmt::format(" at level {}", to_string(level)) : ""));
}

}  // namespace gpuqual
