#include "reports/compare/compare.hpp"

#include "core/base/files.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/writers.hpp"

namespace gpuqual {
namespace {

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

}  // namespace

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

}  // namespace gpuqual
