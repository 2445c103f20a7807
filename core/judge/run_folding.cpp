// Keeps a long run small. A day of 8 GPUs has over half a million results, of nearly 2 kB each.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/text.hpp"
#include "core/judge/outcomes.hpp"
#include "core/judge/run.hpp"

namespace gpuqual {
namespace {

constexpr size_t kMostUnfoldedResults = 10'000;

using OutcomeKey =
    std::tuple<CaseKey, Status, std::string, std::set<std::string>, std::vector<std::string>>;

// "Not covered" gives each reason for which a check did not run, and a sign-off must see a round
// that lacks a figure, so those stay apart.
OutcomeKey outcome_key_of(const Result& result) {
  const bool ran = result.status != Status::kSkip && result.status != Status::kBlocked;
  return {key_of(result), result.status, ran ? "" : result.message, result.gaps,
          texts_of(result.measurements, &Measurement::name)};
}

void note_round_figures(const Result& result, ResultRounds& rounds) {
  for (const Measurement& figure : result.measurements) {
    if (std::isfinite(figure.value))
      rounds.figures[figure.name].push_back({figure.value, figure.spread_percent.value_or(0)});
  }
}

void keep_worst_figures(Result& kept, Result& other) {
  for (size_t i = 0; i < kept.measurements.size(); ++i) {
    Measurement& known = kept.measurements[i];
    Measurement& figure = other.measurements[i];
    if (!std::isfinite(figure.value)) continue;
    if (!std::isfinite(known.value) || Measured{&other, &figure}.is_worse_than({&kept, &known}))
      known = std::move(figure);
  }
  kept.telemetry.deepest_sleep_state =
      std::max(kept.telemetry.deepest_sleep_state, other.telemetry.deepest_sleep_state);
  kept.lists = std::move(other.lists);
}

}  // namespace

void Run::fold_if_long() {
  if (results.size() < results_after_fold_ + kMostUnfoldedResults) return;
  result_rounds_.resize(results.size());
  std::map<OutcomeKey, size_t> places;
  size_t kept = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(outcome_key_of(results[i]), kept);
    ResultRounds& its_rounds = result_rounds_[place->second];
    if (is_new) {
      if (i != kept) {
        results[kept] = std::move(results[i]);
        its_rounds = std::move(result_rounds_[i]);
      }
      ++kept;
      continue;
    }
    Result& first = results[place->second];
    if (its_rounds.figures.empty()) note_round_figures(first, its_rounds);
    note_round_figures(results[i], its_rounds);
    its_rounds.spans.push_back(rounds_of(results[i]).spans.front());
    keep_worst_figures(first, results[i]);
    ++folded_results_;
  }
  results.resize(kept);
  result_rounds_.resize(kept);
  results_after_fold_ = kept;
  unsampled_results_.clear();
}

void Run::for_each_part(const std::function<void(const Run&)>& visit) const {
  if (folded_results_ == 0) return visit(*this);
  Run part;
  replay([&](const Event& event) {
    if (std::holds_alternative<Planned>(event.body) &&
        part.results.size() >= kMostUnfoldedResults) {
      visit(part);
      part.forget_results();
    }
    part.apply(event);
  });
  part.close();
  visit(part);
}

const ResultRounds& Run::rounds_of(const Result& result) const {
  // For a result that was put there with no event.
  static const ResultRounds kUntimed{.spans = {TimeSpan()}};
  const auto index = static_cast<size_t>(&result - results.data());
  return index < result_rounds_.size() && !result_rounds_[index].spans.empty()
             ? result_rounds_[index]
             : kUntimed;
}

size_t Run::times(const Result& result) const { return rounds_of(result).spans.size(); }

}  // namespace gpuqual
