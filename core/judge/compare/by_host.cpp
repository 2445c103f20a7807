// Before and after for a fleet: each host is held against itself.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/before_and_after.hpp"
#include "core/judge/compare/host_pairs.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual {
namespace {

CaseSet cases_run_in(const std::vector<const RunDigest*>& runs) {
  CaseSet cases;
  for (const RunDigest* run : runs) {
    for (const CheckOutcome& outcome : run->outcomes) {
      if (outcome.ran()) cases.emplace(outcome.gpu, outcome.key);
    }
  }
  return cases;
}

class ByHost {
 public:
  explicit ByHost(RunComparison& result) : result_(result) {}

  void add(const HostRuns& host) {
    if (host.after.empty()) {
      result_.problems.push_back(
          {{host.before.back()}, "missing-host", "the later folder has no run of this host"});
    } else if (host.before.empty()) {
      add_new_host(host);
    }
    const CaseSet ran = host.after.size() > 1 ? cases_run_in(host.after) : CaseSet();
    std::set<const RunDigest*> used;
    for (const RunPair& pair : host.pairs) {
      result_.pairs.push_back(pair);
      used.insert(pair.before);
      merge(compare_all_but_figures(pair, ran), pair.after->start.host);
    }
    for (const RunDigest* old : host.before) {
      if (!used.empty() && !used.contains(old)) passed_over_.insert(old->folder.string());
    }
  }

  void finish() {
    std::ranges::stable_sort(result_.changes, std::ranges::greater(),
                             [](const SettingChange& change) { return change.hosts.size(); });
    judge_figures();
    if (!new_hosts_.empty()) {
      result_.notes.push_back("Not compared, for want of an earlier run: " + some_of(new_hosts_));
    }
    if (!passed_over_.empty()) {
      result_.notes.push_back("Not used, since another earlier run of their host fits better: " +
                              some_of(passed_over_));
    }
    for (const auto& [note, hosts] : hosts_by_note_) {
      result_.notes.push_back(fmt::format("{} (on {})", note, some_of(hosts)));
    }
  }

 private:
  void add_new_host(const HostRuns& host) {
    for (const RunDigest* run : host.after) {
      new_hosts_.insert(run->start.host);
      if (const auto problem = problem_of_verdict(*run)) result_.problems.push_back(*problem);
    }
  }

  // A later run that is in two pairs has the same things said of it twice.
  void merge(const RunComparison& of_pair, const std::string& host) {
    result_.results_compared += of_pair.results_compared;
    result_.figures_compared += of_pair.figures_compared;
    for (const NodeProblem& problem : of_pair.problems) {
      if (said_.emplace(problem.where, problem.message).second) result_.problems.push_back(problem);
    }
    for (const Outlier& worse : of_pair.outliers) {
      if (said_.emplace(worse.where, describe(worse)).second) result_.outliers.push_back(worse);
    }
    result_.improvements.insert(result_.improvements.end(), of_pair.improvements.begin(),
                                of_pair.improvements.end());
    for (const SettingChange& change : of_pair.changes) {
      const auto [place, is_new] = change_places_.try_emplace(
          {change.setting, change.before, change.after, change.gpus}, result_.changes.size());
      if (is_new) result_.changes.push_back(change);
      result_.changes[place->second].hosts.insert(host);
    }
    for (const std::string& note : of_pair.notes) hosts_by_note_[note].insert(host);
  }

  // Among thousands of GPUs some always move by more than the least margin, so a figure's noise is
  // taken from how it moved on all of them. Noise does not move most of them the same way.
  std::map<const FigureKey*, double> margins_for_fleet() {
    std::map<const FigureKey*, std::vector<float>> lags;
    size_t figures = 0;
    for (const RunPair& pair : result_.pairs) {
      for (const PairedFigure& figure : paired_figures(pair)) {
        lags[figure.gap.key].push_back(static_cast<float>(figure.gap.lag()));
        ++figures;
      }
    }
    std::map<const FigureKey*, double> margins;
    std::set<std::string> slower_on_most;
    for (const auto& [key, own] : lags) {
      const std::vector<double> values(own.begin(), own.end());
      const double usual = median(values);
      if (usual <= margins_of(key->steadiness).between_runs) {
        margins[key] = margin_for(key->steadiness,
                                  sigmas_for(figures, values.size()) * sigma_of_cluster(values));
      } else if (values.size() > 2) {
        slower_on_most.insert(
            fmt::format("{} {} by {:.0f}%", key->of->check, key->name, 100 * usual));
      }
    }
    if (!slower_on_most.empty()) {
      result_.notes.push_back("Behind on most GPUs, which points at what changed: " +
                              some_of(slower_on_most));
    }
    return margins;
  }

  void judge_figures() {
    std::map<const FigureKey*, double> margins = margins_for_fleet();
    FigureJudge judge(result_);
    for (const RunPair& pair : result_.pairs) {
      for (PairedFigure& figure : paired_figures(pair)) {
        figure.gap.margin = std::max(figure.gap.margin, margins[figure.gap.key]);
        judge.judge(figure.where, figure.gap);
      }
    }
    judge.add_notes();
  }

  using Value = std::optional<std::string>;

  RunComparison& result_;
  std::set<std::pair<RunPart, std::string>> said_;
  std::map<std::tuple<std::string, Value, Value, std::vector<int>>, size_t> change_places_;
  std::map<std::string, std::set<std::string>> hosts_by_note_;
  std::set<std::string> new_hosts_;
  std::set<std::string> passed_over_;
};

}  // namespace

std::optional<RunComparison> compare_by_host(std::span<const RunDigest> runs,
                                             const TwoFolders& folders) {
  RunComparison result{.runs = runs, .hosts = hosts_of(runs, folders.earlier_runs)};
  const std::vector<HostRuns> hosts = pair_by_host(runs, folders, result.hosts);
  if (std::ranges::all_of(hosts, [](const HostRuns& host) { return host.pairs.empty(); })) {
    return std::nullopt;
  }
  result.earlier_runs = folders.earlier_runs;
  ByHost comparison(result);
  for (const HostRuns& host : hosts) comparison.add(host);
  comparison.finish();
  follow_moved_cards(result);
  return result;
}

}  // namespace gpuqual
