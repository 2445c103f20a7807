// One bad card that was moved is not two bad nodes.
#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/judge/compare/card_seats.hpp"
#include "core/judge/compare/comparison.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {
namespace {

struct Seated {
  RunPart part;
  std::string place;
  int die = 0;
};

// Where each card was, if it was in more than one slot.
std::map<std::string, std::vector<Seated>> cards_that_moved(const RunComparison& comparison) {
  // A name in more places than this, or in two at once, is that of several cards.
  constexpr size_t kMostPlaces = 4;
  const std::vector<std::string> hosts = comparison.is_by_host()
                                             ? comparison.hosts
                                             : hosts_of(comparison.runs, comparison.earlier_runs);
  std::map<std::string, std::vector<Seated>> cards;
  for (size_t i = 0; i < comparison.runs.size(); ++i) {
    for (const auto& [gpu, seat] : seats_of(comparison.runs[i].node)) {
      if (seat.name().empty()) continue;
      cards[seat.name()].push_back(
          {{&comparison.runs[i], gpu},
           hosts[i] + '\n' + (seat.slot.empty() ? seat.slot_pci : seat.slot),
           seat.die});
    }
  }
  std::erase_if(cards, [](const auto& card) {
    std::set<std::string> places;
    TextMap place_by_start;
    for (const Seated& one : card.second) {
      places.insert(one.place);
      const auto at_that_time = place_by_start.emplace(one.part.run->start.started, one.place);
      if (at_that_time.first->second != one.place) return true;
    }
    return places.size() < 2 || places.size() > kMostPlaces;
  });
  return cards;
}

// Whether the card was as bad in that earlier run as the outlier says it is now.
bool was_as_bad(const Outlier& now, RunPart earlier) {
  if (!now.gap) {
    return std::ranges::any_of(earlier.run->outcomes, [&](const CheckOutcome& old) {
      return old.gpu == earlier.gpu && old.key == now.check && old.ran() &&
             old.status >= std::min(*now.status, Status::kFail);
    });
  }
  return std::ranges::any_of(earlier.run->figures, [&](const Figure& old) {
    return old.gpu == earlier.gpu && old.key == now.gap->key &&
           lag_of(now.gap->value, old.value, old.key->better) < now.gap->margin / 2;
  });
}

}  // namespace

void follow_moved_cards(RunComparison& comparison) {
  std::map<RunPart, std::vector<const Outlier*>> outliers;
  for (const Outlier& outlier : comparison.outliers) outliers[outlier.where].push_back(&outlier);
  if (outliers.empty()) return;
  for (const auto& [name, seats] : cards_that_moved(comparison)) {
    std::set<RunPart> bad;
    for (const Seated& now : seats) {
      if (!outliers.contains(now.part)) continue;
      for (const Seated& other : seats) {
        if (other.place == now.place || other.die != now.die) continue;
        const auto is_shared = [&](const Outlier* one) { return was_as_bad(*one, other.part); };
        if (std::ranges::any_of(outliers.at(now.part), is_shared)) {
          bad.insert({now.part, other.part});
        }
      }
    }
    if (bad.empty()) continue;
    comparison.moved_cards.push_back({name, {bad.begin(), bad.end()}});
  }
}

}  // namespace gpuqual
