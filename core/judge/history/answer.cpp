#include "core/judge/history/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "core/judge/history/merging.hpp"

namespace gpuqual::history {
namespace {

// A card that was sent back must not fail every night from then on.
constexpr int64_t kGoneCardCountsFor = 30 * kDay;

std::vector<Visit> visits_of(const Stays& stays) {
  std::map<std::pair<std::string, std::string>, Visit> by_slot;
  std::map<std::tuple<std::string, std::string, int, int>, int64_t> runs_of_gpu;
  for (const Stay* stay : stays) {
    Visit& visit =
        by_slot.try_emplace({stay->host, stay->place}, Visit{stay, stay->first_seen}).first->second;
    if (stay->last_seen > visit.last_seen) visit.stay = stay;
    visit.first_seen = std::min(visit.first_seen, stay->first_seen);
    visit.last_seen = std::max(visit.last_seen, stay->last_seen);
    int64_t& runs = runs_of_gpu[{stay->host, stay->place, stay->seat.die, stay->partition}];
    runs += stay->runs;
    visit.runs = std::max(visit.runs, runs);
  }
  std::vector<Visit> visits = values_of(by_slot);
  std::ranges::stable_sort(visits, {}, &Visit::last_seen);
  return visits;
}

// The most runs of the card that have one and the same count, or rate.
size_t longest_series(const Record& record, const Stays& stays, bool of_counts) {
  size_t longest = 0;
  for (const auto& [figure, key] : record.figures) {
    if (counts_faults(key->unit) != of_counts) continue;
    std::map<std::tuple<std::string_view, int, int>, size_t> runs;
    for (const Stay* stay : stays) {
      size_t& count = runs[{stay->kind, stay->seat.die, stay->partition}];
      count +=
          std::ranges::count_if(stay->values_of(figure), [](float v) { return !std::isnan(v); });
      longest = std::max(longest, count);
    }
    if (longest >= kFewestRunsForTrend) break;
  }
  return longest;
}

std::map<std::string, CardHistory> cards_asked_about(const Record& record) {
  std::map<std::string, CardHistory> cards;
  std::map<std::string, int64_t> last_run;  // by host
  for (const Stay& stay : record.stays) {
    if (stay.is_asked_about && !stay.is_node()) cards[stay.card];
    last_run[stay.host] = std::max(last_run[stay.host], stay.last_seen);
  }
  for (const Stay& stay : record.stays) {
    const auto card = cards.find(stay.card);
    if (card != cards.end()) card->second.stays.push_back(&stay);
  }
  for (auto& [name, card] : cards) {
    card.visits = visits_of(card.stays);
    card.is_gone = card.visits.back().last_seen < last_run[card.latest().host];
  }
  return cards;
}

void retire_troubles_of_gone_cards(const std::map<std::string, CardHistory>& cards, int64_t now,
                                   bool is_about_one_card, Troubles& troubles) {
  for (Trouble& trouble : troubles) {
    if (trouble.blames != Blame::kCard && trouble.blames != Blame::kCardOrSlot) continue;
    const auto card = cards.find(trouble.where->card);
    if (card == cards.end() || !card->second.is_gone) continue;
    const int64_t last_seen = card->second.visits.back().last_seen;
    trouble.message += fmt::format(" The card was last seen on {}.", day_of(last_seen));
    // A GPU that is lost goes on failing its node's runs, and a suspect slot is still there.
    const bool left_with_card = trouble.blames == Blame::kCard || trouble.fault.empty();
    if (left_with_card && !is_about_one_card && now - last_seen > kGoneCardCountsFor) {
      trouble.is_past = true;
    }
  }
}

void judge_cards(std::map<std::string, CardHistory>& cards, Answer& answer) {
  for (size_t i = 0; i < answer.troubles.size(); ++i) {
    const Trouble& trouble = answer.troubles[i];
    if (trouble.blames == Blame::kNode || trouble.blames == Blame::kChange) continue;
    for (const Stay* stay : trouble.stays) {
      const auto found = cards.find(stay->card);
      if (found == cards.end()) continue;
      CardHistory& card = found->second;
      if (card.troubles.empty() || card.troubles.back() != i) card.troubles.push_back(i);
      const bool is_open = !trouble.is_past || card.is_gone;
      if (trouble.blames != Blame::kSlot && is_open) card.standing = Standing::kSuspect;
    }
  }
  std::set<std::string> few;
  std::set<std::string> without_rates;
  std::set<std::string> unnamed;
  for (auto& [name, card] : cards) {
    const bool has_rates = longest_series(*answer.record, card.stays, false) >= kFewestRunsForTrend;
    if (!has_rates && longest_series(*answer.record, card.stays, true) < kFewestRunsForTrend) {
      few.insert(name);
    } else {
      if (!has_rates) without_rates.insert(name);
      if (card.standing != Standing::kSuspect) card.standing = Standing::kNothingFound;
    }
    if (!card.latest().is_followed) unnamed.insert(name);
    answer.cards.push_back(std::move(card));
  }
  std::ranges::stable_sort(answer.cards, {}, &CardHistory::standing);
  const auto note = [&](const std::string& opening, const std::set<std::string>& names) {
    if (!names.empty()) answer.notes.push_back(opening + ": " + some_of(names));
  };
  note(fmt::format("Too few runs to show a drift, which takes {} with the same figure",
                   kFewestRunsForTrend),
       few);
  note("Too few runs that measure speed, so only their errors are followed", without_rates);
  note("Cards with no serial or unique id of their own, so that a swap goes unseen", unnamed);
  note("Names that several cards have at once, and that are therefore not followed",
       answer.record->shared_names);
}

}  // namespace

GPUQUAL_ENUM_NAMES(Standing, "standing", "suspect", "too-few-runs", "nothing-found")

size_t Answer::count(Standing standing) const {
  return std::ranges::count(cards, standing, &CardHistory::standing);
}

size_t Answer::open_troubles() const {
  return std::ranges::count(troubles, false, &Trouble::is_past);
}

Verdict Answer::verdict() const {
  if (open_troubles() > 0) return Verdict::kFail;
  return count(Standing::kNothingFound) > 0 ? Verdict::kPass : Verdict::kInconclusive;
}

Answer answer_to(const Question& question, const Record& record) {
  Troubles troubles;
  find_faults(record, troubles);
  find_slow_gpus(record, troubles);
  find_drift(record, troubles);
  find_growing_errors(record, troubles);
  Answer answer{.record = &record,
                .is_about_one_card = question.card.has_value(),
                .troubles = one_for_each_fact(record, std::move(troubles))};
  std::map<std::string, CardHistory> cards = cards_asked_about(record);
  retire_troubles_of_gone_cards(cards, record.latest_run, answer.is_about_one_card,
                                answer.troubles);
  std::ranges::stable_sort(answer.troubles, {}, [](const Trouble& trouble) {
    return std::pair(trouble.is_past, -trouble.gravity);
  });
  judge_cards(cards, answer);
  return answer;
}

std::string headline_of(const Answer& answer) {
  const std::string cards = counted(answer.cards.size(), "card");
  if (const size_t open = answer.open_troubles()) {
    return fmt::format("{} {} {}", counted(open, "finding"),
                       answer.cards.size() > 1 ? "among" : "for", cards);
  }
  if (answer.verdict() == Verdict::kInconclusive) return "Too few runs to judge " + cards;
  const size_t few = answer.count(Standing::kTooFewRuns);
  return fmt::format("Nothing found on {}{}",
                     counted(answer.count(Standing::kNothingFound), "card"),
                     few > 0 ? fmt::format("; too few runs to judge {} more", few) : "");
}

std::string extent_of(const Answer& answer) {
  const Record& record = *answer.record;
  if (record.stays.empty()) return "The history holds no run";
  std::set<std::string> hosts;
  std::set<std::string> asked;
  for (const Stay& stay : record.stays) {
    hosts.insert(stay.host);
    if (stay.is_asked_about && stay.is_node()) asked.insert(stay.host);
  }
  const bool is_partial = !asked.empty() && asked.size() < hosts.size();
  return fmt::format("The history holds {} of {}, from {} to {}{}",
                     counted(static_cast<size_t>(record.runs), "run"),
                     counted(hosts.size(), "host"), day_of(record.stays.front().first_seen),
                     day_of(record.latest_run),
                     is_partial ? "; this answer is about " + some_of(asked) : "");
}

}  // namespace gpuqual::history
