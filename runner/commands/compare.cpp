// `gpuqual compare`: holds runs against each other, as before and after or as a fleet.

#include <iostream>

#include "core/base/files.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/writers.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

struct CompareRequest {
  std::vector<std::filesystem::path> places;  // runs, or folders of runs
  bool as_fleet = false;                      // even if there are only two
  bool as_json = false;
  std::optional<std::filesystem::path> page;
};

RunComparison compare_as_asked(const CompareRequest& request, std::vector<RunDigest>& runs) {
  if (request.as_fleet || runs.size() != 2) return compare_fleet(runs);
  // One folder gives its two runs no order, so only time can, and only on one real host.
  if (request.places.size() == 1) {
    if (runs[0].is_virtual() || runs[0].start.host != runs[1].start.host)
      return compare_fleet(runs);
    if (runs[1].start.started < runs[0].start.started) std::swap(runs[0], runs[1]);
  }
  return compare_before_and_after(std::span(runs).first<2>());
}

int compare_runs(const CompareRequest& request, std::ostream& out) {
  const RunFolders folders = find_runs(request.places);
  std::vector<RunDigest> runs = read_digests(folders.runs);
  if (runs.size() < 2) {
    throw std::runtime_error("there is only one run, " + folders.runs.at(0).string() +
                             ", and nothing to compare it with");
  }
  require_all_real_or_all_virtual(runs);

  RunComparison comparison = compare_as_asked(request, runs);
  if (!folders.without_run.empty()) {
    const std::set<std::string> names(folders.without_run.begin(), folders.without_run.end());
    comparison.notes.push_back("Folders that hold no run: " + some_of(names));
  }
  (request.as_json ? write_comparison_json : write_comparison_text)(comparison, out);
  if (!out.flush()) throw std::runtime_error("cannot write the comparison to standard output");
  if (request.page) {
    write_whole(*request.page,
                [&](std::ostream& page) { write_comparison_page(comparison, page); });
  }
  if (comparison.exit_code() == kExitBadInput) {
    throw std::runtime_error("nothing could be compared. " + coverage_of(comparison));
  }
  return comparison.exit_code();
}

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

}  // namespace

const Command kCompareCommand{
    .name = "compare",
    .purpose = "Hold runs against each other: before and after, or a fleet",
    .examples = {"gpuqual compare old-driver new-driver", "gpuqual compare --html fleet.html fleet",
                 "gpuqual compare --json fleet"},
    .declare = declare_compare};

}  // namespace gpuqual::cli
