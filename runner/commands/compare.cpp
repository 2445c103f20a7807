#include "reports/compare/compare.hpp"

#include <iostream>

#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

Action declare_compare(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<CompareRequest>();
  const auto places = std::make_shared<Words>();
  command.add_option("DIR", *places, "Runs, or folders of runs. Two are before and after")
      ->required();
  command.add_flag("--fleet", request->as_fleet, "Take even two runs as a fleet");
  command.add_flag("--json", request->as_json, "As JSON");
  add_value(command, "--html", "FILE", "Also write the comparison as a page",
            [request](Text path) { request->page = path; });
  return [request, places] {
    request->places.assign(places->begin(), places->end());
    return compare_runs(*request, std::cout);
  };
}

const Registration kCompare(
    {.place = 62,
     .name = "compare",
     .purpose = "Hold runs against each other: before and after, or a fleet",
     .examples = {"gpuqual compare old-driver new-driver",
                  "gpuqual compare --html fleet.html fleet", "gpuqual compare --json fleet"},
     .declare = declare_compare});

}  // namespace
}  // namespace gpuqual::cli
