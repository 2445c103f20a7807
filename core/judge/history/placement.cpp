#include "core/judge/history/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace gpuqual::history {
namespace {

// One card in one slot. A run shows the symptom if any die or partition does.
struct Pairing {
  std::map<std::pair<int64_t, int64_t>, const Sighting*> runs;  // by time and id
  std::set<const Stay*> stays;
  const Sighting* last = nullptr;  // that shows it
  size_t showings = 0;
  bool is_of_node = false;

  const Stay& stay() const { return last != nullptr ? *last->stay : **stays.begin(); }
  int64_t time() const { return last->reading->time; }
};

using Pairings = std::vector<const Pairing*>;

// A health check says nothing of what a memory test found.
bool looks_for(const Sighting& later, const Sighting& shown) {
  if (shown.fault == nullptr || later.shows) return true;
  if (!shown.fault->check.empty()) return later.reading->checks->contains(shown.fault->check);
  return later.reading->level >= shown.reading->level && !later.reading->checks->empty();
}

// So many that a fault which comes as often as this one did would have shown, 19 times in 20.
size_t clean_runs_needed(const Pairing& bad) {
  double span = 0;
  for (const auto& [when, sighting] : bad.runs) {
    if (sighting->shows || (span > 0 && looks_for(*sighting, *bad.last))) ++span;
    if (sighting == bad.last) break;
  }
  const double rate = static_cast<double>(bad.showings) / (span + 1);
  return static_cast<size_t>(std::ceil(std::log(0.05) / std::log(1 - rate)));
}

size_t clean_runs_since(const Pairing& bad, const Pairings& among) {
  size_t clean = 0;
  for (const Pairing* pairing : among) {
    for (const auto& [when, sighting] : pairing->runs) {
      if (when.first > bad.time() && !sighting->shows && looks_for(*sighting, *bad.last)) ++clean;
    }
  }
  return clean;
}

bool is_cleared(const Pairing& bad, const Pairings& among) {
  return clean_runs_since(bad, among) >= clean_runs_needed(bad);
}

Pairings showing(Pairings pairings) {
  std::erase_if(pairings, [](const Pairing* one) { return one->showings == 0 || one->is_of_node; });
  std::ranges::stable_sort(pairings, {}, &Pairing::time);
  return pairings;
}

class Placement {
 public:
  Placement(const Symptom& symptom, Troubles& troubles) : symptom_(symptom), troubles_(troubles) {
    for (const Sighting& sighting : symptom.sightings) {
      Pairing& pairing = pairings_[{sighting.stay->card, sighting.stay->place}];
      pairing.stays.insert(sighting.stay);
      const Sighting*& kept = pairing.runs[{sighting.reading->time, sighting.reading->run}];
      if (kept == nullptr || (sighting.shows && (!kept->shows || sighting.lag > kept->lag))) {
        kept = &sighting;
      }
    }
    std::map<int64_t, std::pair<size_t, size_t>> cards_by_run;  // that show it, and all
    for (auto& [which, pairing] : pairings_) {
      for (const auto& [when, sighting] : pairing.runs) {
        if (sighting->shows) {
          pairing.last = sighting;
          ++pairing.showings;
        }
        if (sighting->stay->is_node()) continue;
        cards_by_run[when.second].first += sighting->shows ? 1 : 0;
        ++cards_by_run[when.second].second;
      }
      of_card_[which.first].push_back(&pairing);
      in_slot_[which.second].push_back(&pairing);
    }
    for (auto& [which, pairing] : pairings_) {
      if (pairing.showings == 0) continue;
      const auto [shown, all] = cards_by_run[pairing.last->reading->run];
      pairing.is_of_node = pairing.stay().is_node() || (shown > 1 && 2 * shown > all);
    }
  }

  void place_all() {
    for (const auto& [which, pairing] : pairings_) {
      if (pairing.showings == 0) continue;
      if (pairing.is_of_node) {
        blame_node(pairing);
        continue;
      }
      const bool follows = blame_card(pairing);
      if (!blame_slot(pairing) && !follows) leave_unplaced(pairing);
    }
  }

 private:
  const Pairings& same_card(const Pairing& one) const { return of_card_.at(one.stay().card); }
  const Pairings& same_slot(const Pairing& one) const { return in_slot_.at(one.stay().place); }

  // `bad` if it convicts the part that they share, or else none. Two must lack another cause: a
  // card that failed in a bad slot and in one more has failed in only one that counts.
  template <class IsExcused>
  Pairings proof_among(Pairings bad, const IsExcused& is_excused) const {
    size_t showings = 0;
    size_t unexcused = 0;
    for (const Pairing* one : bad) {
      showings += one->showings;
      if (!is_excused(*one)) ++unexcused;
    }
    if (unexcused < 2 || showings < symptom_.fewest_together) bad.clear();
    return bad;
  }

  bool blame_card(const Pairing& one) {
    const Pairings bad = proof_among(showing(same_card(one)), [&](const Pairing& at) {
      return showing(same_slot(at)).size() > 1;
    });
    if (bad.empty()) return false;
    if (bad.back() != &one) return true;
    Trouble& trouble = add(TroubleKind::kFollowsCard, Blame::kCard, bad);
    const auto sites = texts_of(bad, [](const Pairing* at) { return site_of(at->stay()); });
    trouble.message += fmt::format(" It followed the card through {}: {}.",
                                   counted(bad.size(), "slot"), join(sites, "; "));
    trouble.is_past = is_cleared(one, same_card(one));
    return true;
  }

  bool blame_slot(const Pairing& one) {
    const Pairings bad = proof_among(showing(same_slot(one)), [&](const Pairing& with) {
      return showing(same_card(with)).size() > 1;
    });
    if (bad.empty()) return false;
    if (bad.back() != &one) return true;
    Trouble& trouble = add(TroubleKind::kStaysWithSlot, Blame::kSlot, bad);
    const auto cards = texts_of(bad, [](const Pairing* with) { return with->stay().card; });
    trouble.message += fmt::format(" It stayed with the slot through {}: {}.",
                                   counted(bad.size(), "card"), join_at_most(cards, 6));
    trouble.is_past = is_cleared(one, same_slot(one));
    return true;
  }

  void blame_node(const Pairing& one) {
    if (one.showings < symptom_.fewest_alone) return;
    Trouble& trouble = add(TroubleKind::kWholeNode, Blame::kNode, {&one});
    if (!one.stay().is_node()) trouble.message += " Most cards of the node showed it together.";
    trouble.is_past = is_cleared(one, same_slot(one));
  }

  void leave_unplaced(const Pairing& one) {
    if (one.showings < symptom_.fewest_alone) return;
    const bool card_is_clear = is_cleared(one, same_card(one));
    const bool slot_is_clear = is_cleared(one, same_slot(one));
    const bool card_is_gone = std::ranges::all_of(same_card(one), [&](const Pairing* other) {
      return other->stay().last_seen <= one.stay().last_seen;
    });
    if (slot_is_clear && !card_is_clear && card_is_gone) {
      add(TroubleKind::kFollowsCard, Blame::kCard, {&one}).message +=
          " It left the slot with this card, which has not been seen since.";
      return;
    }
    Trouble& trouble = add(TroubleKind::kUnplaced, Blame::kCardOrSlot, {&one});
    trouble.is_past = card_is_clear && slot_is_clear;
    if (trouble.is_past) {
      trouble.message += " It has not come back.";
    } else if (card_is_clear) {
      trouble.message += " The card is well in another slot, so this slot is suspect.";
    } else if (const size_t clean = clean_runs_since(one, same_card(one)); clean > 0) {
      trouble.message += fmt::format(" The card has had {} since, and it takes {} to clear it.",
                                     counted(clean, "clean run"), clean_runs_needed(one));
    } else {
      trouble.message += " The runs do not yet tell the card from the slot.";
    }
  }

  std::string describe_symptom(const Pairings& bad) const {
    const Sighting& last = *bad.back()->last;
    if (last.fault == nullptr) {
      return fmt::format("{} is {:.1f}% behind that of like GPUs.", symptom_.name, 100 * last.lag);
    }
    size_t showings = 0;
    for (const Pairing* one : bad) showings += one->showings;
    return fmt::format("{} failed with {}, last on {} in {}: {}.", counted(showings, "run"),
                       symptom_.name, day_of(last.reading->time), last.fault->folder,
                       last.fault->message);
  }

  Trouble& add(TroubleKind kind, Blame blames, const Pairings& bad) {
    const Sighting& last = *bad.back()->last;
    Trouble trouble{.kind = kind,
                    .blames = blames,
                    .where = last.stay,
                    .figure = symptom_.figure,
                    .symptoms = {symptom_.name},
                    .message = describe_symptom(bad),
                    .gravity = symptom_.is_about_speed ? last.lag : 2,
                    .is_about_speed = symptom_.is_about_speed};
    if (last.fault != nullptr) trouble.fault = symptom_.name;
    if (last.fault == nullptr) trouble.usual = last.usual;
    std::set<const Stay*> charted;
    const auto chart = [&](const Pairings& related) {
      for (const Pairing* other : related) charted.insert(other->stays.begin(), other->stays.end());
    };
    for (const Pairing* one : bad) {
      trouble.stays.insert(trouble.stays.end(), one->stays.begin(), one->stays.end());
      chart(same_slot(*one));
      if (blames != Blame::kNode) chart(same_card(*one));
    }
    trouble.charted.assign(charted.begin(), charted.end());
    return troubles_.emplace_back(std::move(trouble));
  }

  const Symptom& symptom_;
  Troubles& troubles_;
  std::map<std::pair<std::string, std::string>, Pairing> pairings_;  // by card and place
  std::map<std::string, Pairings> of_card_;
  std::map<std::string, Pairings> in_slot_;
};

}  // namespace

void place_symptom(const Symptom& symptom, Troubles& troubles) {
  Placement(symptom, troubles).place_all();
}

}  // namespace gpuqual::history
