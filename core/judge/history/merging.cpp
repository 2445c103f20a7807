#include "core/judge/history/merging.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace gpuqual::history {
namespace {

// A loss of speed needs no vague second finding where a sharper one accounts for it.
void drop_what_is_explained(Troubles& troubles) {
  std::set<const Stay*> placed;
  std::set<const Stay*> drifted;
  std::set<const Stay*> stepped;
  for (const Trouble& trouble : troubles) {
    if (!trouble.is_about_speed || trouble.is_past) continue;
    const TroubleKind kind = trouble.kind;
    if (kind == TroubleKind::kUnplaced || kind == TroubleKind::kWholeNode) continue;
    auto& stays = kind == TroubleKind::kStep || trouble.blames == Blame::kNode  ? stepped
                  : kind == TroubleKind::kDecline || kind == TroubleKind::kDrop ? drifted
                                                                                : placed;
    stays.insert(trouble.stays.begin(), trouble.stays.end());
  }
  std::erase_if(troubles, [&](const Trouble& trouble) {
    if (!trouble.is_about_speed) return false;
    const Stay* where = trouble.where;
    if (trouble.kind == TroubleKind::kWholeNode) return stepped.contains(where);
    if (trouble.kind == TroubleKind::kDrop) return placed.contains(where);
    return trouble.kind == TroubleKind::kUnplaced &&
           (placed.contains(where) || drifted.contains(where));
  });
}

// The gravest of those with one key speaks for the others.
template <class KeyOf>
Troubles merged_by(Troubles troubles, const KeyOf& key_of) {
  std::ranges::stable_sort(troubles, std::ranges::greater(), &Trouble::gravity);
  std::map<std::tuple<TroubleKind, Blame, bool, std::string>, size_t> places;
  Troubles merged;
  std::vector<std::set<const Stay*>> stays;
  for (Trouble& trouble : troubles) {
    const auto [place, is_new] = places.try_emplace(
        {trouble.kind, trouble.blames, trouble.is_past, key_of(trouble)}, merged.size());
    if (is_new) stays.emplace_back();
    stays[place->second].insert(trouble.stays.begin(), trouble.stays.end());
    if (is_new) {
      merged.push_back(std::move(trouble));
    } else {
      merged[place->second].symptoms.merge(trouble.symptoms);
    }
  }
  for (size_t i = 0; i < merged.size(); ++i)
    merged[i].stays.assign(stays[i].begin(), stays[i].end());
  return merged;
}

std::string part_blamed(const Trouble& trouble) {
  if (trouble.blames == Blame::kChange) return trouble.change;
  if (trouble.blames == Blame::kNode) return trouble.where->host;
  if (trouble.blames == Blame::kSlot) return trouble.where->place;
  if (trouble.blames == Blame::kCard) return trouble.where->card;
  return trouble.where->card + '\n' + trouble.where->place;
}

}  // namespace

Troubles one_for_each_fact(const Record& record, Troubles troubles) {
  drop_what_is_explained(troubles);
  troubles = merged_by(std::move(troubles), part_blamed);
  std::erase_if(troubles, [](const Trouble& trouble) {
    return std::ranges::none_of(trouble.stays, &Stay::is_asked_about);
  });
  // Nodes with the same kind of fault, or slow in the same suite, are one fact too.
  return merged_by(std::move(troubles), [&](const Trouble& trouble) {
    if (trouble.blames != Blame::kNode) return part_blamed(trouble);
    if (trouble.figure == 0) return trouble.fault;
    const std::string& check = record.figures.at(trouble.figure)->of->check;
    return check.substr(0, check.find('.'));
  });
}

}  // namespace gpuqual::history
