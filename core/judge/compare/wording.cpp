#include "core/judge/compare/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

constexpr size_t kMostNames = 6;

std::string describe_gap(const FigureGap& gap) {
  if (counts_faults(gap.key->unit)) {
    return fmt::format("{} grew from {:.0f} to {:.0f}", gap.key->name, gap.reference, gap.value);
  }
  const std::string reference = gap.among == 0   ? "the earlier"
                                : gap.among == 1 ? "the other's"
                                                 : fmt::format("the median of {},", gap.among);
  return fmt::format("{} is {:.1f}% {} {} (margin {:.1f}%)",
                     describe(Measurement{gap.key->name, gap.value, gap.key->unit}),
                     100 * std::abs(gap.lag()), gap.lag() > 0 ? "behind" : "ahead of",
                     describe(Measurement{reference, gap.reference, gap.key->unit}),
                     100 * gap.margin);
}

// A lag is at most 1.
double gravity_of(const Outlier& outlier) {
  if (outlier.kind == Deviation::kFailing) return 2;
  return outlier.gap ? outlier.gap->lag() : 0;
}

std::string headline_by_host(const RunComparison& comparison) {
  const std::set<std::string> all(comparison.hosts.begin(), comparison.hosts.end());
  std::set<std::string> worse;
  for (const SuspectRun& suspect : suspects_of(comparison)) {
    worse.insert(comparison.hosts.at(suspect.run - comparison.runs.data()));
  }
  if (!worse.empty()) {
    return fmt::format("Something got worse on {} of {}", worse.size(),
                       counted(all.size(), "host"));
  }
  std::set<std::string> paired;
  for (const RunPair& pair : comparison.pairs) {
    paired.insert(comparison.hosts.at(pair.after - comparison.runs.data()));
  }
  return "Nothing got worse on " + counted(paired.size(), "host");
}

std::string headline_of_nodes(const RunComparison& comparison) {
  if (comparison.exit_code() == kExitBadInput) return "Nothing could be compared";
  if (comparison.is_by_host()) return headline_by_host(comparison);
  if (!comparison.is_fleet) {
    return comparison.found_something() ? "Something got worse" : "Nothing got worse";
  }
  const std::string nodes = counted(comparison.runs.size(), "node");
  if (!comparison.found_something()) return "Nothing stands out among " + nodes;
  std::set<const RunDigest*> named;
  for (const Outlier& outlier : comparison.outliers) named.insert(outlier.where.run);
  for (const NodeProblem& problem : comparison.problems) named.insert(problem.where.run);
  for (const OddSetting& odd : comparison.odd_settings) {
    for (const RunPart& part : odd.where) named.insert(part.run);
  }
  return fmt::format("{} of {} {} out", named.size(), nodes,
                     named.size() == 1 ? "stands" : "stand");
}

}  // namespace

std::string describe(RunPart part) {
  const std::string run = fmt::format("{} ({})", part.run->start.host, part.run->folder.string());
  return part.gpu == kWholeNode ? run : run + ", " + describe_within_run(part);
}

std::string describe_within_run(RunPart part) {
  if (part.gpu == kWholeNode) return "node";
  const Gpu* gpu = part.run->node.find(part.gpu);
  return fmt::format("GPU {} ({})", part.gpu, gpu != nullptr ? gpu->pci : "unknown address");
}

std::string describe(const CheckKey& key) {
  return key.xnack ? fmt::format("{}, XNACK {}", key.check, to_string(*key.xnack)) : key.check;
}

std::string describe(const Outlier& outlier) {
  std::string what = outlier.gap ? describe_gap(*outlier.gap) : to_string(*outlier.status);
  if (outlier.status_before) what += fmt::format(", was {}", to_string(*outlier.status_before));
  return describe(*outlier.check) + ": " + what;
}

std::string describe(const SettingChange& change) {
  const auto gpus = texts_of(change.gpus, [](int gpu) { return std::to_string(gpu); });
  const std::string hosts =
      fmt::format(", on {}: {}", counted(change.hosts.size(), "host"), some_of(change.hosts));
  return fmt::format("{}{}: {} -> {}{}", change.setting,
                     gpus.empty() ? "" : " of GPU " + join_at_most(gpus, 8),
                     change.before.value_or("unknown"), change.after.value_or("unknown"),
                     change.hosts.empty() ? "" : hosts);
}

std::string describe(const MovedCard& card) {
  return fmt::format(
      "Card {} moved, and is as bad in each slot, so suspect it and not the nodes: {}", card.name,
      some_of(card.where));
}

std::string describe(const OddSetting& odd) {
  return fmt::format(
      "{}: {} on {}, against {} on {}", odd.setting, odd.value,
      counted(odd.where.size(), odd.where.front().gpu == kWholeNode ? "node" : "GPU"), odd.usual,
      odd.usual_count);
}

std::string describe_briefly(const Finding& finding) {
  return finding.kind + ": " + first_line(finding.message);
}

std::string some_of(const std::set<std::string>& names) {
  return join_at_most({names.begin(), names.end()}, kMostNames);
}

std::string some_of(const std::vector<const CheckKey*>& checks) {
  std::map<std::string_view, std::vector<const CheckKey*>> modes;
  for (const CheckKey* key : checks) modes[key->check].push_back(key);
  std::vector<std::string> names;
  for (const auto& [check, keys] : modes) {
    const std::optional<Xnack> only = keys.size() == 1 ? keys.front()->xnack : std::nullopt;
    names.push_back(only ? fmt::format("{} (XNACK {})", check, to_string(*only))
                         : std::string(check));
  }
  return join_at_most(names, kMostNames);
}

std::string some_of(const std::vector<RunPart>& parts) {
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(parts.size(), kMostNames); ++i)
    names.push_back(describe(parts[i]));
  const size_t more = parts.size() - names.size();
  return join(names, "; ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string headline_of(const RunComparison& comparison) {
  if (comparison.moved_cards.empty()) return headline_of_nodes(comparison);
  std::set<RunPart> moved;
  for (const MovedCard& card : comparison.moved_cards) {
    moved.insert(card.where.begin(), card.where.end());
  }
  const auto is_of_card = [&](const Outlier& outlier) { return moved.contains(outlier.where); };
  const auto follows_from_card = [&](const NodeProblem& problem) {
    return moved.contains(problem.where) ||
           (problem.kind == "failed-node" &&
            std::ranges::count(moved, problem.where.run, &RunPart::run) > 0);
  };
  const size_t count = comparison.moved_cards.size();
  const std::string cards = counted(count, "card") + " that moved";
  if (comparison.odd_settings.empty() && std::ranges::all_of(comparison.outliers, is_of_card) &&
      std::ranges::all_of(comparison.problems, follows_from_card)) {
    return cards + (count == 1 ? " stands out" : " stand out");
  }
  return fmt::format("{}, in part for {}", headline_of_nodes(comparison), cards);
}

std::string coverage_of(const RunComparison& comparison) {
  if (comparison.results_compared == 0) {
    return "No two of the runs have the same check, in the same mode, on like GPUs";
  }
  return fmt::format("Compared {} and {}", counted(comparison.results_compared, "result"),
                     counted(comparison.figures_compared, "figure"));
}

std::optional<std::string> notice_of(const RunComparison& comparison) {
  std::set<std::string> nodes;
  for (const RunDigest& run : comparison.runs) {
    if (run.is_virtual()) nodes.insert(*run.start.virtual_node);
  }
  return nodes.empty() ? std::nullopt : std::optional(rehearsal_notice(some_of(nodes)));
}

std::vector<SuspectRun> suspects_of(const RunComparison& comparison) {
  std::vector<SuspectRun> suspects(comparison.runs.size());
  const auto suspect_at = [&](RunPart part, double gravity) -> SuspectRun& {
    SuspectRun& suspect = suspects[part.run - comparison.runs.data()];
    suspect.run = part.run;
    suspect.gravity =
        std::max({suspect.gravity, gravity, part.run->verdict == Verdict::kFail ? 2.0 : 0});
    return suspect;
  };
  for (const NodeProblem& problem : comparison.problems) {
    suspect_at(problem.where, problem.where.run->finished ? 0 : 1).problems.push_back(&problem);
  }
  for (const Outlier& outlier : comparison.outliers) {
    suspect_at(outlier.where, gravity_of(outlier)).outliers.push_back(&outlier);
  }
  std::erase_if(suspects, [](const SuspectRun& suspect) { return suspect.run == nullptr; });
  // Ties keep the order of the runs, and of the outliers within one.
  for (SuspectRun& suspect : suspects) {
    std::ranges::sort(suspect.outliers, {}, [](const Outlier* outlier) {
      return std::pair(-gravity_of(*outlier), outlier);
    });
  }
  std::ranges::sort(suspects, {}, [](const SuspectRun& suspect) {
    return std::pair(-suspect.gravity, suspect.run);
  });
  return suspects;
}

}  // namespace gpuqual
