#include "core/judge/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/judge/outcomes.hpp"

namespace gpuqual {
namespace {

using Gaps = std::vector<CoverageGap>;

class GapCases {
 public:
  void add(const Case& which) {
    checks_.insert(which.check);
    modes_.insert(which.xnack);
    if (which.gpu) gpus_.insert(*which.gpu);
  }

  CoverageGap gap(std::optional<Status> status, const std::string& reason) const {
    std::string where = gpus_.empty() ? "node" : name_gpus({gpus_.begin(), gpus_.end()});
    if (modes_.size() == 1 && *modes_.begin()) {
      where += fmt::format(", XNACK {}", to_string(**modes_.begin()));
    }
    return {status, {checks_.begin(), checks_.end()}, where, reason};
  }

 private:
  std::set<std::string> checks_;
  std::set<int> gpus_;
  std::set<std::optional<Xnack>> modes_;
};

bool has_run(const Result& result) {
  return result.status != Status::kSkip && result.status != Status::kBlocked;
}

void add_checks_not_run(const Run& run, Status status, Gaps& gaps) {
  std::map<std::string, GapCases> by_reason;
  for (const Result& result : run.results) {
    if (result.status == status) by_reason[result.message].add(result);
  }
  for (const auto& [reason, cases] : by_reason) gaps.push_back(cases.gap(status, reason));
}

void add_parts_left_out(const Run& run, Gaps& gaps) {
  std::map<std::string, GapCases> by_reason;
  for (const Result& result : run.results) {
    for (const std::string& gap : result.gaps) by_reason[gap].add(result);
  }
  for (const auto& [reason, cases] : by_reason) {
    gaps.push_back(cases.gap(std::nullopt, "in part " + reason));
  }
}

void add_selection(const Run& run, Gaps& gaps) {
  const auto add = [&](const std::string& reason) { gaps.push_back({.reason = reason}); };
  if (run.start.watched) return add("the node itself: a watch runs none of gpuqual's checks");
  // A trial of a user's command has that level too, and an XNACK mode.
  const auto has_mode = [](const Result& result) { return result.xnack || result.condition; };
  if (run.start.level == Level::kHealth && std::ranges::none_of(run.results, has_mode))
    add("level health is passive: it runs nothing on a GPU");
  if (run.start.level == Level::kQuick) add("level quick leaves out the checks of level standard");
  if (!run.start.filter.empty()) {
    add("the checks that --filter did not select");
  }
  std::set<Xnack> modes;
  std::set<std::optional<int>> checked;
  for (const Result& result : run.results) {
    if (result.xnack) modes.insert(*result.xnack);
    checked.insert(result.gpu);
  }
  if (modes.size() == 1) {
    add(fmt::format("no check was planned with XNACK {}",
                    modes.contains(Xnack::kOn) ? "off" : "on"));
  }
  std::vector<int> unchecked;
  for (const Gpu& gpu : run.node.gpus) {
    if (!checked.contains(gpu.index)) unchecked.push_back(gpu.index);
  }
  if (!unchecked.empty()) {
    gaps.push_back({.where = name_gpus(unchecked), .reason = "no check of its own was planned"});
  }
}

void add_states_unseen(const Run& run, Gaps& gaps) {
  std::map<int, std::optional<SleepState>> deepest;
  for (const Result& result : run.results) {
    if (!result.gpu || !result.xnack || !has_run(result)) continue;
    deepest[*result.gpu] = std::max(deepest[*result.gpu], result.telemetry.deepest_sleep_state);
  }
  std::map<std::string, std::vector<int>> by_reason;
  for (const auto& [gpu, state] : deepest) {
    if (!state) {
      by_reason["no sleep state was read during the checks"].push_back(gpu);
    } else if (run.start.level >= Level::kStandard && state != SleepState::kRuntimeSuspend) {
      by_reason[fmt::format("no check met a sleep state deeper than '{}'", to_string(*state))]
          .push_back(gpu);
    }
  }
  for (const auto& [reason, gpus] : by_reason) {
    gaps.push_back({.where = name_gpus(gpus), .reason = reason});
  }
}

void add_unsupported_gpus(const Run& run, Gaps& gaps) {
  for (const Gpu& gpu : run.node.unsupported) {
    gaps.push_back({.where = fmt::format("GPU {} ({})", gpu.index, gpu.pci),
                    .reason = fmt::format("a Radeon or an integrated GPU ({}) is not supported yet",
                                          gpu.gfx)});
  }
}

}  // namespace

std::vector<CoverageGap> coverage_gaps(const Run& run) {
  if (run.results.empty()) return {{.reason = "everything: no check ran"}};
  Gaps gaps;
  add_checks_not_run(run, Status::kBlocked, gaps);
  add_checks_not_run(run, Status::kSkip, gaps);
  add_parts_left_out(run, gaps);
  add_states_unseen(run, gaps);
  add_unsupported_gpus(run, gaps);
  add_selection(run, gaps);
  return gaps;
}

}  // namespace gpuqual
