// As much of a history as one question needs, in memory. Times are seconds since 1970.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/judge/compare/card_seats.hpp"
#include "core/judge/compare/digest.hpp"
#include "core/judge/history/database.hpp"

namespace gpuqual::history {

constexpr int64_t kDay = 86400;

// A finding that failed a run.
struct Fault {
  std::string kind;
  std::string check;  // with its mode; empty if no check gave rise to it
  std::string pci;
  std::string message;
  std::string folder;
};

// What one run saw of one GPU, or of the whole node.
struct Reading {
  int64_t run = 0;
  int64_t time = 0;
  Level level = Level::kQuick;
  int gpu = kWholeNode;
  // Equal lists have equal addresses.
  const TextMap* software = nullptr;
  const TextMap* firmware = nullptr;
  const std::set<std::string>* checks = nullptr;  // that ran
  std::vector<Fault> faults;
};

// One GPU of one card in one slot, or a whole node.
struct Stay {
  int64_t id = 0;
  std::string host;
  std::string pci;
  CardSeat seat;
  std::string kind;  // the same for like GPUs
  int partition = 0;
  int64_t first_seen = 0;
  int64_t last_seen = 0;
  int64_t runs = 0;

  // Set by name_cards().
  std::string card;          // for a card that cannot be followed, it says where that is
  bool is_followed = false;  // by its serial or its unique id
  std::string place;         // the same for the stays in one slot, even if the host was renamed

  bool is_asked_about = false;
  std::vector<Reading> readings;  // by time; a selection, or none if the question needs none

  bool is_node() const { return pci.empty(); }

  // One for each reading, and NaN where that lacks the figure. Empty if all do.
  std::span<const float> values_of(int figure) const;
  void set_value(int figure, size_t reading, float value);

 private:
  std::vector<int> offsets_;  // by figure
  std::vector<float> values_;
};

using Stays = std::vector<const Stay*>;

struct Record {
  std::vector<Stay> stays;                  // all that the file has, by their first run
  std::map<int, const FigureKey*> figures;  // by id
  std::optional<std::string> virtual_node;
  int64_t runs = 0;
  int64_t latest_run = 0;
  std::set<std::string> shared_names;  // that several cards have

  // What readings point to.
  std::map<int64_t, TextMap> settings;
  std::map<int64_t, std::set<std::string>> check_lists;
};

// With neither a card nor hosts, it is about everything.
struct Question {
  std::optional<std::string> card;
  std::set<std::string> hosts;
  // Of each GPU in each slot. Of each level too, so that hourly health checks do not crowd out the
  // nightly runs.
  int64_t latest_runs = 90;
};

// Throws if the file has no such card or host.
Record read_record(Database& file, const Question& question);

// The steps of read_record(), in their order.
void name_cards(Record& record);
// Marks those that are asked about. Returns them with all that they must be held against.
std::vector<Stay*> choose_stays(Record& record, const Question& question);
// A name that keeps turning up in two places at once is not that of one card.
void part_cards_of_one_name(Record& record);

}  // namespace gpuqual::history
