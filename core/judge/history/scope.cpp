// Which part of a history a question needs.
#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/history/record.hpp"

namespace gpuqual::history {
namespace {

// So many further hosts show what is usual for a kind of GPU, and what a new driver did to it.
constexpr size_t kHostsToHoldAgainst = 9;

using Names = std::set<std::string>;

template <class Wanted>
Names names_among(const Record& record, std::string Stay::*name, const Wanted& is_wanted) {
  Names names;
  for (const Stay& stay : record.stays) {
    if (is_wanted(stay)) names.insert(stay.*name);
  }
  names.erase("");
  return names;
}

std::invalid_argument unknown(const std::string& what, const std::string& given, const Names& all) {
  constexpr size_t kMostToList = 12;
  if (!all.empty() && all.size() <= kMostToList) {
    return std::invalid_argument(unknown_name(what, given, {all.begin(), all.end()}));
  }
  return std::invalid_argument("unknown " + what + " '" + given +
                               "'; --json lists those on record");
}

Names cards_called(const Record& record, const std::string& given) {
  const std::string wanted = lower_case(trimmed(given));
  Names cards = names_among(record, &Stay::card, [&](const Stay& stay) {
    return stay.is_followed && lower_case(stay.card) == wanted;
  });
  if (cards.empty() && !wanted.empty()) {
    cards = names_among(record, &Stay::card,
                        [&](const Stay& stay) { return stay.seat.unique_id == wanted; });
  }
  if (!cards.empty()) return cards;
  throw unknown("card", given, names_among(record, &Stay::card, [](const Stay& stay) {
                  return stay.is_followed;
                }));
}

Names hosts_called(const Record& record, const Names& given) {
  const Names all = names_among(record, &Stay::host, [](const Stay&) { return true; });
  Names hosts;
  for (const std::string& name : given) {
    const std::string fullest = fullest_name(plain_host_name(name), all);
    if (all.contains(fullest)) {
      hosts.insert(fullest);
      continue;
    }
    const auto is_meant = [&](const std::string& host) { return names_same_host(host, name); };
    if (std::ranges::none_of(all, is_meant)) throw unknown("host", name, all);
    std::ranges::copy_if(all, std::inserter(hosts, hosts.end()), is_meant);
  }
  return hosts;
}

// A host answers for the past of the cards that it has now.
Names cards_now_in(const Record& record, const Names& hosts) {
  const Names ever =
      names_among(record, &Stay::card, [&](const Stay& stay) { return hosts.contains(stay.host); });
  std::unordered_map<std::string, const Stay*> latest;
  for (const Stay& stay : record.stays) {
    if (!ever.contains(stay.card)) continue;
    const Stay*& last = latest[stay.card];
    if (last == nullptr || stay.last_seen >= last->last_seen) last = &stay;
  }
  Names cards;
  for (const auto& [card, stay] : latest) {
    if (hosts.contains(stay->host)) cards.insert(card);
  }
  return cards;
}

void mark_asked_about(Record& record, const Question& question) {
  const Names hosts = hosts_called(record, question.hosts);
  const Names cards =
      question.card ? cards_called(record, *question.card) : cards_now_in(record, hosts);
  for (Stay& stay : record.stays) {
    const bool is_there = hosts.empty() || hosts.contains(stay.host);
    const bool is_the_card = cards.contains(stay.card);
    stay.is_asked_about = question.card ? is_the_card && is_there : is_the_card || is_there;
  }
  if (question.card && std::ranges::none_of(record.stays, &Stay::is_asked_about)) {
    throw std::invalid_argument("card " + *question.card + " was never in " +
                                join({hosts.begin(), hosts.end()}));
  }
}

// Those that ran last.
void add_like_hosts(const Record& record, Names& hosts) {
  const Names kinds = names_among(
      record, &Stay::kind, [](const Stay& stay) { return stay.is_asked_about && !stay.is_node(); });
  Stays alike;
  for (const Stay& stay : record.stays) {
    if (kinds.contains(stay.kind)) alike.push_back(&stay);
  }
  std::ranges::stable_sort(alike, std::ranges::greater(), &Stay::last_seen);
  std::map<std::string, Names> chosen;
  for (const Stay* stay : alike) {
    Names& of_kind = chosen[stay->kind];
    if (of_kind.size() < kHostsToHoldAgainst && !hosts.contains(stay->host)) {
      of_kind.insert(stay->host);
    }
  }
  for (auto& [kind, of_kind] : chosen) hosts.merge(of_kind);
}

}  // namespace

std::vector<Stay*> choose_stays(Record& record, const Question& question) {
  mark_asked_about(record, question);
  // The cards, the slots that they were in, the other cards in those, and every host of any.
  const Names cards =
      names_among(record, &Stay::card, [](const Stay& stay) { return stay.is_asked_about; });
  const Names places = names_among(record, &Stay::place,
                                   [&](const Stay& stay) { return cards.contains(stay.card); });
  const Names others = names_among(record, &Stay::card,
                                   [&](const Stay& stay) { return places.contains(stay.place); });
  Names hosts = names_among(record, &Stay::host, [&](const Stay& stay) {
    return stay.is_asked_about || others.contains(stay.card);
  });
  add_like_hosts(record, hosts);
  std::vector<Stay*> chosen;
  for (Stay& stay : record.stays) {
    if (hosts.contains(stay.host)) chosen.push_back(&stay);
  }
  return chosen;
}

}  // namespace gpuqual::history
