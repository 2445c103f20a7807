// What a history shows to be wrong, and which part it blames. It points into the record.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/judge/history/record.hpp"

namespace gpuqual::history {

enum class TroubleKind {
  kFollowsCard,
  kStaysWithSlot,
  kWholeNode,
  kUnplaced,
  kGrowingErrors,
  kDecline,
  kDrop,
  kStep,
};
GPUQUAL_DECLARE_ENUM(TroubleKind);

enum class Blame { kCard, kSlot, kCardOrSlot, kNode, kChange };
GPUQUAL_DECLARE_ENUM(Blame);

struct Trouble {
  TroubleKind kind = TroubleKind::kUnplaced;
  Blame blames = Blame::kCardOrSlot;
  const Stay* where = nullptr;  // the latest that showed it
  Stays stays;                  // all that did
  Stays charted;                // those, and the ones that clear the other part
  // The gravest symptom is a figure or a kind of fault. The message and the chart are about it.
  int figure = 0;
  std::string fault;
  std::set<std::string> symptoms;
  std::optional<double> usual;   // the figure on like GPUs, or before
  std::optional<int64_t> since;  // for a drift
  std::string change;            // for a step
  std::string message;
  double gravity = 0;  // a share of speed, or over 1 for anything else
  bool is_about_speed = false;
  bool is_past = false;  // it is listed, and does not count
};

using Troubles = std::vector<Trouble>;

// Failed runs, and figures that are behind those of like GPUs.
void find_faults(const Record& record, Troubles& troubles);
void find_slow_gpus(const Record& record, Troubles& troubles);
// Declines, drops and steps.
void find_drift(const Record& record, Troubles& troubles);
void find_growing_errors(const Record& record, Troubles& troubles);

// A trend needs so many runs.
constexpr size_t kFewestRunsForTrend = 8;

// "2026-01-31"
std::string day_of(int64_t time);
// "slot 3 (0000:43:00.0)" or "0000:43:00.0"
std::string slot_of(const Stay& stay);
// "n01, slot 3 (0000:43:00.0)", or the host alone for a whole node.
std::string site_of(const Stay& stay);
// "Bandwidth.Triad bandwidth (XNACK on)"
std::string name_of(const FigureKey& figure);
// "1348 GB/s"
std::string amount_of(double value, const FigureKey& figure);

std::set<std::string> hosts_with(const Trouble& trouble);
// "Card 1234", "n01, slot 3 (0000:43:00.0)", "n01, n02" or the change.
std::string subject_of(const Trouble& trouble);
const char* advice_for(const Trouble& trouble);

}  // namespace gpuqual::history
