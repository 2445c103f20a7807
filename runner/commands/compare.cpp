// `gpuqual compare`: holds runs against each other, as before and after or as a fleet.

#include <fmt/format.h>

#include <iostream>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/hosts.hpp"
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

// Runs and folders of runs that cannot be paired are still in an order.
RunComparison compare_two_places(const CompareRequest& request, const DistinctRuns& found) {
  const std::vector<RunDigest>& runs = found.runs;
  const TwoFolders folders{request.places[0], request.places[1], found.in_first_place};
  if (folders.earlier_runs == runs.size()) {
    throw std::runtime_error(fmt::format(
        "{} has no run that {} lacks, so there is no before and after{}", folders.after.string(),
        folders.before.string(), found.copies.empty() ? "" : ": " + found.copies.back()));
  }
  if (runs.size() == 2) return compare_before_and_after(std::span(runs).first<2>());
  if (runs.front().folder == folders.before || runs.back().folder == folders.after) {
    return compare_fleet(runs, folders.earlier_runs);
  }
  if (auto by_host = compare_by_host(runs, folders)) return std::move(*by_host);
  RunComparison fleet = compare_fleet(runs, folders.earlier_runs);
  fleet.notes.emplace_back("No host is in both folders, so their runs are taken as one fleet");
  return fleet;
}

RunComparison compare_as_asked(const CompareRequest& request, DistinctRuns& found) {
  std::vector<RunDigest>& runs = found.runs;
  if (request.as_fleet) return compare_fleet(runs);
  if (request.places.size() == 2) return compare_two_places(request, found);
  if (runs.size() != 2) return compare_fleet(runs);
  // One folder gives its two runs no order, so only time can, and only on one real host.
  if (request.places.size() == 1) {
    if (runs[0].is_virtual() || !names_same_host(runs[0].start.host, runs[1].start.host))
      return compare_fleet(runs);
    if (runs[1].start.started < runs[0].start.started) std::swap(runs[0], runs[1]);
  }
  return compare_before_and_after(std::span(runs).first<2>());
}

void note_repeated_hosts(RunComparison& fleet) {
  if (fleet.runs.front().is_virtual()) return;
  std::set<std::string> seen;
  std::set<std::string> repeated;
  for (const std::string& host : hosts_of(fleet.runs, fleet.runs.size())) {
    if (!seen.insert(host).second) repeated.insert(host);
  }
  if (repeated.empty()) return;
  fleet.notes.push_back(
      "Each run is taken as a node. For before and after, name just the two folders. With several "
      "runs: " +
      some_of(repeated));
}

int compare_runs(const CompareRequest& request, std::ostream& out) {
  const RunFolders folders = find_runs(request.places);
  DistinctRuns found = read_distinct_runs(folders);
  const std::string copies = join_at_most(found.copies, 6);
  if (found.runs.size() < 2) {
    throw std::runtime_error(
        fmt::format("there is only one run, {}, and nothing to compare it with{}",
                    folders.runs.at(0).string(), copies.empty() ? "" : ": " + copies));
  }
  require_all_real_or_all_virtual(found.runs);

  RunComparison comparison = compare_as_asked(request, found);
  if (comparison.is_fleet) note_repeated_hosts(comparison);
  if (!copies.empty()) comparison.notes.push_back("Counted once: " + copies);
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
  command
      .add_option("DIR", *places,
                  "Runs, or folders of runs. Two are before and after, host by host")
      ->required();
  command.add_flag("--fleet", request->as_fleet, "Take even two runs or folders as one fleet");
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
