// Writes runs into the tables of a history.
#pragma once

#include <map>
#include <string>

#include "core/judge/compare/card_seats.hpp"
#include "core/judge/compare/digest.hpp"
#include "core/judge/history/database.hpp"

namespace gpuqual::history {

// Lives within one transaction, since it remembers the ids of rows.
class RunRows {
 public:
  enum class Effect { kAdded, kUpdated, kKnown };

  explicit RunRows(Database& file) : file_(file) {}

  // Of two states of one run, the file keeps the one that got further.
  Effect store(const RunDigest& run, int64_t started, int64_t journal_bytes);

 private:
  using Seats = std::map<int, CardSeat>;

  bool shares_a_card(int64_t stored_run, const Seats& seats);
  void remove(int64_t stored_run);
  void insert(const RunDigest& run, const Seats& seats, int64_t started, int64_t journal_bytes);
  int64_t stay_id(const RunDigest& run, const Gpu* gpu, const CardSeat& seat, int64_t started);
  int64_t list_id(const std::string& json);
  int64_t checks_id(const std::vector<const CheckKey*>& checks);
  int64_t figure_id(const FigureKey* key);

  Database& file_;
  std::map<std::string, int64_t> lists_;
  std::map<std::vector<const CheckKey*>, int64_t> check_lists_;
  std::map<const FigureKey*, int64_t> figures_;
};

}  // namespace gpuqual::history
