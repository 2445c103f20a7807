// What is kept of a run to hold it against others: small enough for 10,000 to fit in memory.
#pragma once

#include <filesystem>

#include "core/judge/like_gpus.hpp"
#include "core/judge/run.hpp"

namespace gpuqual {

// In place of a GPU's index, for a check of the whole node.
constexpr int kWholeNode = -1;

struct CheckKey {
  std::string check;
  std::optional<Xnack> xnack;

  auto operator<=>(const CheckKey&) const = default;
};

struct FigureKey {
  const CheckKey* of = nullptr;
  std::string name;
  std::string unit;
  Better better = Better::kHigher;
  Steadiness steadiness = Steadiness::kSteady;

  auto operator<=>(const FigureKey&) const = default;
};

// What a healthy link corrects a few of each day, so that only a long record can judge them.
inline bool counts_everyday_faults(std::string_view unit) { return unit == "events"; }

// Those, retired pages and errors on record: more is worse, and a percentage of them means nothing.
inline bool counts_faults(std::string_view unit) {
  return unit == "pages" || unit == "errors" || counts_everyday_faults(unit);
}

// The one lasting copy of a key, so that keys of different runs are equal if their addresses are.
const CheckKey* interned(const CheckKey& key);
const FigureKey* interned(const FigureKey& key);

// One case. Over the rounds of a soak: the worst status of those in which it ran.
struct CheckOutcome {
  const CheckKey* key = nullptr;
  int gpu = kWholeNode;
  Status status = Status::kBlocked;

  bool operator==(const CheckOutcome&) const = default;
  bool ran() const { return status != Status::kSkip && status != Status::kBlocked; }
};

// One measurement that has a ranking or a limit, or counts faults; no other says which way is
// better. Over the rounds of a soak: the quartile on the bad side, with a spread that covers their
// scatter, or the highest count.
struct Figure {
  const FigureKey* key = nullptr;
  double value = 0;
  float spread_percent = 0;
  int gpu = kWholeNode;

  bool operator==(const Figure&) const = default;
};

struct RunDigest {
  std::filesystem::path folder;
  RunStarted start;  // with a hash in place of the text of each site file
  NodeSeen node;
  TextMap versions;
  Verdict verdict = Verdict::kInconclusive;
  std::string reason;  // for the verdict
  bool finished = false;
  bool cut_short = false;  // it was interrupted, or never ended
  std::vector<Finding> findings;
  std::vector<CheckOutcome> outcomes;  // by check, mode and GPU
  std::vector<Figure> figures;         // by check, mode, name and GPU

  bool is_virtual() const { return start.virtual_node.has_value(); }

  // The index of the GPU at this address, or kWholeNode.
  int gpu_at(const std::optional<std::string>& pci) const;
};

// Of a closed run.
RunDigest digest_of(const Run& run, const std::filesystem::path& folder);

// Writes nothing for a run that has not ended, since its journal may still grow.
void write_digest_file(const Run& run, const std::filesystem::path& folder);

// None unless it is whole, and was made from the journal that is there now.
std::optional<RunDigest> read_digest_file(const std::filesystem::path& folder);

}  // namespace gpuqual
