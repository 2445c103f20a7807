#include "core/judge/compare/before_and_after.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/compare/card_seats.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual {
namespace {

// Drivers differ a little in how much they keep for themselves.
bool has_less_memory(const Gpu& now, const Gpu& old) {
  constexpr double kLeastShare = 0.995;
  return now.memory_bytes > 0 && memory_gib_of(now) < kLeastShare * memory_gib_of(old);
}

class BeforeAndAfter {
 public:
  explicit BeforeAndAfter(const RunPair& pair)
      : before_(*pair.before), after_(*pair.after), is_one_host_(pair.is_one_host) {
    pair_gpus();
  }

  RunComparison compare_all_but_figures(const CaseSet& ran_elsewhere) {
    compare_settings();
    compare_outcomes(ran_elsewhere);
    compare_counts(ran_elsewhere);
    compare_findings();
    compare_endings();
    return std::move(result_);
  }

  std::vector<PairedFigure> paired_figures() const {
    std::vector<PairedFigure> figures;
    match_figures([&](const Figure& old, const Figure& now) {
      if (counts_faults(now.key->unit)) return;
      const double noise = (old.spread_percent + now.spread_percent) / 100;
      figures.push_back({{&after_, now.gpu},
                         {now.key, now.value, old.value, margin_for(now.key->steadiness, noise)}});
    });
    return figures;
  }

 private:
  // A GPU that vanishes renumbers those after it, and another host has other addresses.
  const Gpu* successor_of(const Gpu& old) const {
    const std::vector<Gpu>& gpus = after_.node.gpus;
    if (gpus.size() == before_.node.gpus.size()) return after_.node.find(old.index);
    const auto same_address = std::ranges::find(gpus, old.pci, &Gpu::pci);
    if (same_address != gpus.end()) return &*same_address;
    const Gpu* same_rank = after_.node.find(old.index);
    const bool is_free = same_rank != nullptr && !is_one_host_ &&
                         std::ranges::count(before_.node.gpus, same_rank->pci, &Gpu::pci) == 0;
    return is_free ? same_rank : nullptr;
  }

  std::optional<std::string> change_for_worse(const Gpu& old, const Gpu& now) const {
    // A card that has lost CUs or memory can pass for a smaller SKU.
    const bool is_same_card =
        is_one_host_ || (old.gfx == now.gfx && old.device_id == now.device_id);
    const bool has_less = now.compute_units < old.compute_units || has_less_memory(now, old);
    if (model_of(old) != model_of(now) && !(is_same_card && has_less)) return std::nullopt;
    if (kind_of(old) != kind_of(now)) {
      return fmt::format("was {}; is {}", kind_of(old), kind_of(now));
    }
    if (!has_less) return std::nullopt;
    return fmt::format("had {:.1f} GiB of memory; has {:.1f} GiB", memory_gib_of(old),
                       memory_gib_of(now));
  }

  void pair_gpus() {
    for (const Gpu& old : before_.node.gpus) {
      const Gpu* now = successor_of(old);
      if (now == nullptr) {
        result_.problems.push_back({{&before_, old.index},
                                    "missing-gpu",
                                    fmt::format("this {} is gone from the later run", old.sku)});
        continue;
      }
      if (kind_of(old) == kind_of(*now)) successors_[old.index] = now->index;
      if (const auto change = change_for_worse(old, *now)) {
        result_.problems.push_back({{&after_, now->index}, "changed-gpu", *change});
      }
    }
    if (successors_.size() < after_.node.gpus.size()) {
      result_.notes.push_back("Not compared, for want of their like in the earlier run: " +
                              counted(after_.node.gpus.size() - successors_.size(), "GPU"));
    }
    if (!successors_.empty() || after_.node.gpus.empty()) successors_[kWholeNode] = kWholeNode;
  }

  void add_changes(const TextMap& before, const TextMap& after, int gpu = kWholeNode,
                   const std::optional<std::string>& absent = std::nullopt) {
    TextMap both = before;
    both.insert(after.begin(), after.end());
    for (const auto& entry : both) {
      const std::string& setting = entry.first;
      const auto value_in = [&](const TextMap& settings) {
        return settings.contains(setting) ? settings.at(setting) : absent;
      };
      const SettingChange change{setting, value_in(before), value_in(after)};
      if (change.before == change.after) continue;
      auto known = std::ranges::find_if(result_.changes, [&](const SettingChange& other) {
        return other.setting == setting && other.before == change.before &&
               other.after == change.after;
      });
      if (known == result_.changes.end()) known = result_.changes.insert(known, change);
      if (gpu != kWholeNode) known->gpus.push_back(gpu);
    }
  }

  // On one host, another id means that the card was swapped.
  TextMap settings_of(const Gpu& gpu) const {
    TextMap settings = firmware_of(gpu);
    if (is_one_host_ && !gpu.unique_id.empty()) settings["unique id"] = gpu.unique_id;
    if (is_one_host_ && gpu.serial) settings["serial"] = *gpu.serial;
    return settings;
  }

  void compare_settings() {
    add_changes({{"GPUs", kind_of(before_.node)}}, {{"GPUs", kind_of(after_.node)}});
    add_changes(software_of(before_), software_of(after_));
    const auto old_parameters = kernel_parameters_of(before_);
    const auto new_parameters = kernel_parameters_of(after_);
    if (old_parameters && new_parameters) {
      add_changes(*old_parameters, *new_parameters, kWholeNode, kParameterAbsent);
    } else if (old_parameters || new_parameters) {
      result_.notes.emplace_back("Only one of the runs recorded the kernel's command line");
    }
    for (const auto& [old, now] : successors_) {
      if (old == kWholeNode) continue;
      add_changes(settings_of(*before_.node.find(old)), settings_of(*after_.node.find(now)), now);
    }
    add_changes(circumstances_of(before_), circumstances_of(after_));
    if (!names_same_host(before_.start.host, after_.start.host)) {
      add_changes({{"host", before_.start.host}}, {{"host", after_.start.host}});
    }
  }

  void compare_outcome(const CheckOutcome& now, std::optional<Status> before) {
    const auto as = [&](Deviation kind) {
      return Outlier{{&after_, now.gpu}, kind, now.key, std::nullopt, now.status, before};
    };
    const Status old = before.value_or(Status::kPass);
    if (is_failure(now.status) && is_failure(old)) {
      still_failing_.insert(now.key->check);
    } else if (is_failure(now.status)) {
      result_.outliers.push_back(as(Deviation::kFailing));
    } else if (now.status > old) {
      result_.outliers.push_back(as(Deviation::kWarning));
    } else if (now.status < old) {
      result_.improvements.push_back(as(Deviation::kRecovered));
    }
  }

  void compare_outcomes(const CaseSet& ran_elsewhere) {
    // By the GPU's index in the later run. What is left at the end has not run again.
    std::map<std::pair<int, const CheckKey*>, Status> earlier;
    for (const CheckOutcome& old : before_.outcomes) {
      if (old.ran() && successors_.contains(old.gpu)) {
        earlier[{successors_.at(old.gpu), old.key}] = old.status;
      }
    }
    std::set<std::string> new_checks;
    for (const CheckOutcome& now : after_.outcomes) {
      if (!now.ran()) continue;
      const auto old = earlier.extract({now.gpu, now.key});
      compare_outcome(now, old ? std::optional(old.mapped()) : std::nullopt);
      if (old) {
        ++result_.results_compared;
      } else {
        new_checks.insert(now.key->check);
      }
    }
    std::map<int, std::vector<const CheckKey*>> missing;
    for (const auto& [which, status] : earlier) {
      if (!ran_elsewhere.contains(which)) missing[which.first].push_back(which.second);
    }
    for (const auto& [gpu, checks] : missing) {
      result_.problems.push_back(
          {{&after_, gpu}, "missing-results", "no longer run: " + some_of(checks)});
    }
    note("Failing in both runs: ", still_failing_);
    note("With results that only the later run has: ", new_checks);
  }

  // Visits each figure that both runs have. Returns those that only the earlier has.
  template <class Visit>
  std::vector<Figure> match_figures(const Visit& visit) const {
    // Keys are not matched by address: a later gpuqual may rank a figure otherwise.
    using Name = std::tuple<int, const CheckKey*, std::string_view, std::string_view>;
    const auto name_of = [](const Figure& figure) {
      return Name{figure.gpu, figure.key->of, figure.key->name, figure.key->unit};
    };
    // Figures of the whole node name GPUs by their index.
    const bool same_node = kind_of(before_.node) == kind_of(after_.node);
    std::map<Name, Figure> earlier;
    for (Figure old : before_.figures) {
      const bool is_paired = old.gpu == kWholeNode ? same_node : successors_.contains(old.gpu);
      if (!is_paired || !is_comparable(*old.key, before_)) continue;
      if (old.gpu != kWholeNode) old.gpu = successors_.at(old.gpu);
      earlier[name_of(old)] = old;
    }
    for (const Figure& now : after_.figures) {
      if (const auto old = earlier.extract(name_of(now))) visit(old.mapped(), now);
    }
    return values_of(earlier);
  }

  // By their indices in the later run.
  std::set<int> swapped_gpus() const {
    const auto old_seats = seats_of(before_.node);
    const auto new_seats = seats_of(after_.node);
    std::set<int> swapped;
    for (const auto& [old, now] : successors_) {
      if (old != kWholeNode && are_different_cards(old_seats.at(old), new_seats.at(now))) {
        swapped.insert(now);
      }
    }
    return swapped;
  }

  // A count that has fallen is no news: a reboot clears the errors on record. Another card's count
  // has not grown.
  void compare_counts(const CaseSet& ran_elsewhere) {
    const std::set<int> swapped = swapped_gpus();
    const std::vector<Figure> unmatched = match_figures([&](const Figure& old, const Figure& now) {
      if (!counts_faults(now.key->unit) || swapped.contains(now.gpu)) return;
      if (counts_everyday_faults(now.key->unit)) return;
      ++result_.figures_compared;
      if (now.value <= old.value) return;
      result_.outliers.push_back({{&after_, now.gpu},
                                  Deviation::kGrown,
                                  now.key->of,
                                  FigureGap{now.key, now.value, old.value}});
    });
    std::set<std::string> lost;
    for (const Figure& old : unmatched) {
      if (ran_elsewhere.contains({old.gpu, old.key->of})) continue;
      lost.insert(old.key->of->check + ' ' + old.key->name);
    }
    note("Figures that only the earlier run has: ", lost);
  }

  // The kernel log and the RAS counters give findings that no result shows.
  void compare_findings() {
    for (const Finding& now : after_.findings) {
      const int gpu = after_.gpu_at(now.pci);
      const bool is_known = std::ranges::any_of(before_.findings, [&](const Finding& old) {
        const auto successor = successors_.find(before_.gpu_at(old.pci));
        return old.kind == now.kind && old.severity >= now.severity &&
               successor != successors_.end() && successor->second == gpu;
      });
      if (is_known || now.severity == Severity::kInfo) continue;
      result_.problems.push_back({{&after_, gpu}, "new-finding", describe_briefly(now)});
    }
  }

  void compare_endings() {
    if (!before_.finished) result_.notes.emplace_back("The earlier run never ended");
    if (!after_.finished) {
      result_.problems.push_back({{&after_}, "unfinished-run", after_.reason});
    } else if (after_.verdict == Verdict::kInconclusive && before_.verdict == Verdict::kPass) {
      result_.problems.push_back({{&after_}, "inconclusive-run", after_.reason});
    } else if (after_.verdict != Verdict::kPass && after_.verdict == before_.verdict) {
      result_.notes.push_back(fmt::format("The verdict of both runs is {}; the later says: {}",
                                          to_string(after_.verdict), after_.reason));
    }
    if (!is_one_host_) {
      result_.notes.emplace_back(
          "The hosts differ, and only the second is judged; --fleet judges both");
    } else if (after_.start.started < before_.start.started) {
      result_.notes.emplace_back("The run taken as 'after' began first; is the order right?");
    }
  }

  void note(const std::string& opening, const std::set<std::string>& names) {
    if (!names.empty()) result_.notes.push_back(opening + some_of(names));
  }

  const RunDigest& before_;
  const RunDigest& after_;
  bool is_one_host_;
  RunComparison result_;
  std::map<int, int> successors_;  // the indices of like GPUs, before and after
  std::set<std::string> still_failing_;
};

}  // namespace

std::vector<PairedFigure> paired_figures(const RunPair& pair) {
  return BeforeAndAfter(pair).paired_figures();
}

RunComparison compare_all_but_figures(const RunPair& pair, const CaseSet& ran_elsewhere) {
  return BeforeAndAfter(pair).compare_all_but_figures(ran_elsewhere);
}

RunComparison compare_before_and_after(std::span<const RunDigest, 2> runs) {
  const RunPair pair{&runs[0], &runs[1], names_same_host(runs[0].start.host, runs[1].start.host)};
  RunComparison result = compare_all_but_figures(pair);
  result.runs = runs;
  result.earlier_runs = 1;
  result.pairs = {pair};
  FigureJudge judge(result);
  for (const PairedFigure& figure : paired_figures(pair)) judge.judge(figure.where, figure.gap);
  judge.add_notes();
  follow_moved_cards(result);
  return result;
}

}  // namespace gpuqual
