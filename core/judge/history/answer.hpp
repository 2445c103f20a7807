// What a history says about the cards and hosts in question. It points into the record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/judge/history/history_file.hpp"
#include "core/judge/history/trouble.hpp"

namespace gpuqual::history {

// A card's time in one slot.
struct Visit {
  const Stay* stay = nullptr;  // one of its GPUs there
  int64_t first_seen = 0;
  int64_t last_seen = 0;
  int64_t runs = 0;
};

enum class Standing { kSuspect, kTooFewRuns, kNothingFound };
GPUQUAL_DECLARE_ENUM(Standing);

struct CardHistory {
  std::vector<Visit> visits;  // by their last run
  Stays stays;
  std::vector<size_t> troubles;  // indices of those that it showed, but for a node's or a change's
  Standing standing = Standing::kTooFewRuns;
  bool is_gone = false;  // its slot has had another card since, or its host has run without it

  const Stay& latest() const { return *visits.back().stay; }
};

struct Answer {
  const Record* record = nullptr;
  bool is_about_one_card = false;
  std::vector<CardHistory> cards;  // the suspect ones first
  Troubles troubles;               // the gravest first, and those that are past last
  std::vector<std::string> notes;
  std::optional<Intake> intake;

  size_t count(Standing standing) const;
  size_t open_troubles() const;
  // Inconclusive if nothing is found, and no card has had enough runs.
  Verdict verdict() const;
};

Answer answer_to(const Question& question, const Record& record);

// "3 findings among 80 cards"
std::string headline_of(const Answer& answer);
// "The history holds 300 runs of 10 hosts, from ... to ..."
std::string extent_of(const Answer& answer);

}  // namespace gpuqual::history
