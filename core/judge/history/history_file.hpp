// Opening the file of `gpuqual history`, and adding runs to it.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/judge/history/database.hpp"

namespace gpuqual::history {

constexpr int kHistorySchema = 1;

// Throws, and leaves the file as it is, if it is no history or is of a later schema.
Database open_history(const std::filesystem::path& path, bool may_create);

// The virtual node of some run, if the file holds rehearsals. It never holds both kinds.
std::optional<std::string> rehearsed_node(Database& file);

struct Intake {
  size_t added = 0;
  size_t updated = 0;  // they were unfinished when they were added, and have gone on since
  size_t known = 0;
  std::vector<std::string> errors;  // one for each run that cannot be read
  std::set<std::string> hosts;      // of all the other runs
};

// Each run goes in whole or not at all. Throws at a rehearsal among real runs, and the reverse.
Intake add_runs(Database& file, const std::vector<std::filesystem::path>& folders);

}  // namespace gpuqual::history
