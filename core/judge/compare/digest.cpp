#include "core/judge/compare/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "core/base/statistics.hpp"

namespace gpuqual {
namespace {

template <class Key>
const Key* lasting_copy(const Key& key) {
  static std::mutex mutex;
  static std::set<Key> keys;
  const std::lock_guard lock(mutex);
  return &*keys.insert(key).first;
}

std::string fingerprint_of(const std::string& text) {
  return fmt::format("{:08x}", static_cast<uint32_t>(std::hash<std::string>()(text)));
}

// A soak that is cut short blocks its last round, which takes nothing from those before.
CheckOutcome over_rounds(const CheckOutcome& a, const CheckOutcome& b) {
  return std::pair(a.ran(), a.status) < std::pair(b.ran(), b.status) ? b : a;
}

struct FigureRounds {
  const Measurement* first = nullptr;
  std::vector<RoundFigure> rounds;
};

// The median would hide a GPU that slows down in the last third of a soak.
Figure over_rounds(const CheckKey* check, int gpu, const FigureRounds& figure) {
  const Measurement& first = *figure.first;
  if (counts_faults(first.unit)) {
    const double most = std::ranges::max(figure.rounds, {}, &RoundFigure::value).value;
    return {interned(FigureKey{check, first.name, first.unit, Better::kLower}), most, 0, gpu};
  }
  const Ranking ranking = first.ranking.value_or(
      Ranking{.better = *first.better(), .steadiness = Steadiness::kByPlace});
  std::vector<double> values;
  std::vector<double> spreads;
  for (const RoundFigure& round : figure.rounds) {
    values.push_back(round.value);
    spreads.push_back(round.spread_percent);
  }
  const double value = quantile(values, ranking.better == Better::kHigher ? 0.25 : 0.75);
  // Twice the MAD is the interquartile range of even noise.
  const double scatter = value > 0 ? 200 * median_absolute_deviation(values) / value : 0;
  return {interned(FigureKey{check, first.name, first.unit, ranking.better, ranking.steadiness}),
          value, static_cast<float>(std::max(scatter, median(spreads))), gpu};
}

// `results` are those of one check in one mode.
void add_check(RunDigest& digest, const Run& run, const CheckKey* key,
               const std::vector<const Result*>& results) {
  std::map<int, CheckOutcome> outcomes;
  std::map<std::pair<std::string_view, int>, FigureRounds> figures;
  for (const Result* result : results) {
    // A test that takes any GPU takes another in the next run, and is the same test.
    const bool on_any_gpu = result->condition && result->condition->on_any_gpu;
    const CheckOutcome outcome{key, on_any_gpu ? kWholeNode : result->gpu.value_or(kWholeNode),
                               result->status};
    CheckOutcome& kept = outcomes.try_emplace(outcome.gpu, outcome).first->second;
    kept = over_rounds(kept, outcome);
    for (const Measurement& figure : result->measurements) {
      const bool has_direction = figure.better() || counts_faults(figure.unit);
      if (!has_direction || !std::isfinite(figure.value)) continue;
      auto& [first, rounds] = figures[{figure.name, outcome.gpu}];
      if (first == nullptr) first = &figure;
      const auto& folded = run.rounds_of(*result).figures;
      if (const auto all = folded.find(figure.name); all != folded.end()) {
        rounds.insert(rounds.end(), all->second.begin(), all->second.end());
      } else {
        rounds.push_back({figure.value, figure.spread_percent.value_or(0)});
      }
    }
  }
  for (const auto& [gpu, outcome] : outcomes) digest.outcomes.push_back(outcome);
  for (const auto& [which, rounds] : figures) {
    digest.figures.push_back(over_rounds(key, which.second, rounds));
  }
}

}  // namespace

const CheckKey* interned(const CheckKey& key) { return lasting_copy(key); }

const FigureKey* interned(const FigureKey& key) { return lasting_copy(key); }

int RunDigest::gpu_at(const std::optional<std::string>& pci) const {
  const Gpu* gpu = node.at(pci);
  return gpu == nullptr ? kWholeNode : gpu->index;
}

RunDigest digest_of(const Run& run, const std::filesystem::path& folder) {
  RunDigest digest{.folder = folder,
                   .start = run.start,
                   .node = run.node,
                   .versions = run.versions,
                   .verdict = run.verdict(),
                   .reason = run.verdict_reason(),
                   .finished = run.finished(),
                   .cut_short = run.cut_short.has_value(),
                   .findings = run.findings};
  for (std::optional<TextFile>* file : {&digest.start.config, &digest.start.baseline}) {
    if (!*file) continue;
    (*file)->text = fingerprint_of((*file)->text);
    (*file)->text.shrink_to_fit();
  }
  std::map<CheckKey, std::vector<const Result*>> by_check;
  for (const Result& result : run.results) {
    by_check[{result.check, result.xnack}].push_back(&result);
  }
  for (const auto& [key, results] : by_check) add_check(digest, run, interned(key), results);
  digest.outcomes.shrink_to_fit();
  digest.figures.shrink_to_fit();
  return digest;
}

}  // namespace gpuqual
