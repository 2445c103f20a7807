// Which stays are of one card, and which are in one slot. Runs differ in what they say of either.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/base/text.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/history/record.hpp"

namespace gpuqual::history {
namespace {

// Gives a stay that lacks `field` the value on which all stays with the same key agree.
template <class KeyOf>
void fill_in(std::vector<Stay>& stays, std::string CardSeat::*field, const KeyOf& key_of) {
  std::unordered_map<std::string, std::set<std::string>> values;
  for (const Stay& stay : stays) {
    if (!stay.is_node() && (stay.seat.*field).empty()) values[key_of(stay)];
  }
  values.erase("");
  if (values.empty()) return;
  for (const Stay& stay : stays) {
    if ((stay.seat.*field).empty()) continue;
    const auto wanted = values.find(key_of(stay));
    if (wanted != values.end()) wanted->second.insert(stay.seat.*field);
  }
  for (Stay& stay : stays) {
    if (!(stay.seat.*field).empty()) continue;
    const auto known = values.find(key_of(stay));
    if (known != values.end() && known->second.size() == 1) {
      stay.seat.*field = *known->second.begin();
    }
  }
}

const std::string& slot_key(const Stay& stay) {
  return stay.seat.slot.empty() ? stay.seat.slot_pci : stay.seat.slot;
}

void name_by_place(Stay& stay) {
  stay.is_followed = false;
  stay.place = stay.host + '\n' + slot_key(stay);
  stay.card = fmt::format("at {} in {}", stay.seat.slot_pci, stay.host);
}

// Hosts with the same cards in the same slots are one machine, as are the pods of one node.
TextMap machines_of(const std::vector<Stay>& stays) {
  std::map<std::string, std::set<std::string>> cards;
  for (const Stay& stay : stays) {
    if (stay.is_followed) cards[stay.host].insert(stay.card + '\n' + slot_key(stay));
  }
  TextMap machines;
  std::unordered_map<std::string, std::string> first_with;
  for (const auto& [host, held] : cards) {
    if (held.size() < 2) continue;
    machines[host] = first_with.emplace(join({held.begin(), held.end()}), host).first->second;
  }
  return machines;
}

bool is_in_two_places_at_once(const std::vector<Stay*>& stays) {
  // Someone who swaps a card back and forth to place a fault stops sooner than this.
  constexpr int kMostReturns = 4;
  std::set<std::pair<int64_t, std::string>> sightings;
  for (const Stay* stay : stays) {
    for (const Reading& reading : stay->readings) {
      sightings.emplace(reading.time, stay->host + '\n' + slot_key(*stay));
    }
  }
  int returns = 0;
  int coincidences = 0;
  std::set<std::string> visited;
  const std::pair<int64_t, std::string>* last = nullptr;
  for (const auto& sighting : sightings) {
    const bool is_new = visited.insert(sighting.second).second;
    if (last != nullptr && last->second != sighting.second) {
      if (!is_new) ++returns;
      if (last->first == sighting.first) ++coincidences;
    }
    last = &sighting;
  }
  return returns > kMostReturns || coincidences > 1;
}

}  // namespace

void name_cards(Record& record) {
  std::vector<Stay>& stays = record.stays;
  std::set<std::string> hosts;
  for (const Stay& stay : stays) hosts.insert(stay.host);
  for (Stay& stay : stays) stay.host = fullest_name(stay.host, hosts);
  fill_in(stays, &CardSeat::serial, [](const Stay& stay) { return stay.seat.unique_id; });
  fill_in(stays, &CardSeat::slot,
          [](const Stay& stay) { return stay.host + '\n' + stay.seat.slot_pci; });
  for (Stay& stay : stays) {
    stay.card = stay.seat.name();
    stay.is_followed = !stay.card.empty();
  }
  const TextMap machines = machines_of(stays);
  for (Stay& stay : stays) {
    const auto machine = machines.find(stay.host);
    stay.place = (machine == machines.end() ? stay.host : machine->second) + '\n' + slot_key(stay);
    if (!stay.is_node() && !stay.is_followed) name_by_place(stay);
  }
}

void part_cards_of_one_name(Record& record) {
  std::map<std::string, std::vector<Stay*>> by_name;
  for (Stay& stay : record.stays) {
    if (stay.is_followed && !stay.readings.empty()) by_name[stay.card].push_back(&stay);
  }
  for (const auto& [name, stays] : by_name) {
    if (stays.size() < 2 || !is_in_two_places_at_once(stays)) continue;
    record.shared_names.insert(name);
    for (Stay* stay : stays) name_by_place(*stay);
  }
}

}  // namespace gpuqual::history
