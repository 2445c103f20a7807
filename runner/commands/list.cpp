// `gpuqual list`: the checks of this build, and how long they should take.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/option_table.hpp"
#include "runner/command_line/command.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/user_tests/workload.hpp"

namespace gpuqual::cli {
namespace {

struct ListRequest {
  Level level = Level::kStandard;
  RunOptions run;  // its level, filter and tests
  bool json = false;
};

struct LevelTotal {
  Level level;
  size_t checks;
  double seconds;
};

std::vector<LevelTotal> level_totals(const BuildDescription& build, Level highest) {
  std::vector<LevelTotal> totals;
  for (const Level level : {Level::kHealth, Level::kQuick, Level::kStandard}) {
    const std::vector<CheckSpec> checks = select_checks(build.checks, level, "");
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
  for (CheckSpec& check : build.checks) {
    check.seconds = check.expected_seconds();
    check.units = check.units_by_figure();
  }
  Json list = build;
  for (Json& check : list["checks"]) check["finding"] = Json(check["finding"]["name"]);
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

int list_own_tests(const ListRequest& request, BuildDescription build) {
  const Workload workload = choose_workload(request.run, build.checks, {});
  build.checks = Workload{.programs = workload.programs}.checks();
  std::ranges::transform(workload.tests, std::back_inserter(build.checks), spec_of);
  if (request.json) {
    print_json(build, {});
    return 0;
  }
  constexpr auto kRow = "{:<36} {:<9} {:<6} {}\n";
  fmt::print(kRow, "TEST", "LEVEL", "XNACK", "PURPOSE OR COMMAND");
  for (const CheckSpec& test : build.checks) {
    fmt::print(kRow, printable(test.name),
               test.finding.name == kind::kTestFailed.name ? "-" : to_string(test.level),
               test.modes_text(), printable(first_line(test.purpose)));
  }
  fmt::print("\n{}. A run has gpuqual's checks of level {} too.\n",
             counted(build.checks.size(), "test"), to_string(request.run.effective_level()));
  return 0;
}

int list_checks(const ListRequest& request) {
  BuildDescription build = describe_build();
  if (!request.run.tests.empty()) return list_own_tests(request, std::move(build));
  build.checks = require_checks(build.checks, request.level, request.run.filter);
  const std::vector<LevelTotal> totals = level_totals(build, request.level);
  if (request.json) {
    print_json(build, totals);
  } else {
    print_table(build, totals);
  }
  return 0;
}

Action declare_list(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<ListRequest>();
  add_value(command, "--level", find_run_option("--level")->value,
            "Only those that a run at this level has",
            [request](Text text) { request->run.level = request->level = parse_level(text); });
  add_value(command, "--filter", "GLOBS", "Only these checks, such as 'Copy.*,Bandwidth.*,-*.Dot'",
            [request](Text text) { request->run.filter = text; });
  for (const char* name : {"--suite", "--ctest"})
    add_run_option(command, *find_run_option(name), request->run);
  command.get_option("--suite")->description("List the tests of this program instead");
  command.get_option("--ctest")->description("List the tests of this CMake build instead");
  command.add_flag("--json", request->json, "As JSON");
  return [request] { return list_checks(*request); };
}

}  // namespace

const Command kListCommand{.name = "list",
                           .purpose = "List the checks, with their levels and expected times",
                           .examples = {"gpuqual list", "gpuqual list --level quick --json",
                                        "gpuqual list --filter Wake,Clocks"},
                           .declare = declare_list};

}  // namespace gpuqual::cli
