#include "runner/list_command.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/selection.hpp"

namespace gpuqual {
namespace {

struct LevelTotal {
  Level level;
  size_t checks;
  double seconds;
};

std::vector<LevelTotal> level_totals(const BuildDescription& build, Level highest) {
  std::vector<LevelTotal> totals;
  for (const Level level : {Level::kHealth, Level::kQuick, Level::kStandard}) {
    const std::vector<CheckSpec> checks = select_checks(build.checks, level, "").checks;
    if (level > highest || checks.empty()) continue;
    totals.push_back({level, checks.size(), expected_run_seconds(checks, build.gpu_targets.at(0))});
  }
  return totals;
}

std::string time_text(double seconds) {
  const long whole = std::lround(seconds);
  if (whole >= 60) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return whole >= 10 ? fmt::format("{} s", whole) : fmt::format("{:.2g} s", seconds);
}

void print_json(BuildDescription build, const std::vector<LevelTotal>& totals) {
  for (CheckSpec& check : build.checks) check.seconds = check.expected_seconds();
  Json list = build;
  list["levels"] = Json::array();
  for (const LevelTotal& total : totals) {
    list["levels"].push_back({{"level", total.level},
                              {"checks", total.checks},
                              {"seconds", std::round(100 * total.seconds) / 100}});
  }
  fmt::print("{}\n", dump(list, 2));
}

void print_table(const BuildDescription& build, const std::vector<LevelTotal>& totals) {
  constexpr auto kRow = "{:<36} {:<9} {:<6} {:>10}  {}\n";
  fmt::print(kRow, "CHECK", "LEVEL", "XNACK", "TIME", "PURPOSE");
  for (const CheckSpec& check : build.checks) {
    fmt::print(kRow, check.name, to_string(check.level), check.modes_text(),
               time_text(check.expected_seconds()), check.purpose);
  }
  fmt::print(
      "\nTimes are estimates for real hardware: a check's in one XNACK mode, a level's in all.\n");
  for (const LevelTotal& total : totals) {
    fmt::print("  {:<9} {:>10}, about {}\n", to_string(total.level), counted(total.checks, "check"),
               time_text(total.seconds));
  }
}

}  // namespace

double expected_run_seconds(const std::vector<CheckSpec>& checks, const std::string& gfx) {
  constexpr double kPassiveStart = 0.1;
  constexpr double kStartWithRuntime = 0.5;
  double seconds = 0;
  for (const Phase& phase : make_plan(checks, {Gpu{.gfx = gfx}}, {Xnack::kOff, Xnack::kOn})) {
    const std::vector<CheckSpec>& in_one_process = phase.front().checks;
    seconds += in_one_process.front().is_passive() ? kPassiveStart : kStartWithRuntime;
    for (const CheckSpec& check : in_one_process) seconds += check.expected_seconds();
  }
  return seconds;
}

int list_command(const ListRequest& request) {
  BuildDescription build = describe_build();
  build.checks = require_checks(build.checks, request.level, request.filter);
  const std::vector<LevelTotal> totals = level_totals(build, request.level);
  if (request.json) {
    print_json(build, totals);
  } else {
    print_table(build, totals);
  }
  return 0;
}

}  // namespace gpuqual
