// The outcome of one check on one GPU in one XNACK mode.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/gpu.hpp"
#include "core/model/telemetry.hpp"

namespace gpuqual {

// From best to worst.
enum class Status { kPass, kSkip, kWarn, kBlocked, kFail, kHang, kCrash };
enum class Level { kHealth, kQuick, kStandard, kSoak };
enum class Xnack { kOff, kOn };

inline bool is_failure(Status status) { return status >= Status::kFail; }

struct Case {
  std::string check;
  std::optional<int> gpu;      // none for a check of the whole node
  std::optional<Xnack> xnack;  // none where the runtime is not started, and on NVIDIA

  bool operator==(const Case&) const = default;
};

// "GPU 0, XNACK on", "GPU 0" or "node".
std::string place_of(const Case& which);

// "Copy.Pinned (GPU 0, XNACK on): message", the form of a finding that a check gave rise to.
std::string attributed(const Case& which, const std::string& message);

enum class Better { kHigher, kLower };

// What a measurement depends on besides the GPU, and so what it can be held against.
enum class Steadiness {
  kSteady,     // nothing: it is alike on all healthy GPUs of one kind
  kByPlace,    // where the GPU sits in the node, or where the work lies in the GPU
  kShownOnly,  // what else the host does; a run records it and does not judge it
  kByDevice,   // what the other partitions take of a load that all run together
};

// How a measurement is held against the same one elsewhere.
struct Ranking {
  Better better = Better::kHigher;
  Steadiness steadiness = Steadiness::kSteady;
  // Filled in by hold_to_limits(): with XNACK on, it warns below this share of the speed with XNACK
  // off.
  double least_xnack_share = 0;
};

// The GPUs between which a rate was measured.
struct Link {
  int from = 0;
  std::optional<int> to;  // none: all its peers at once
  bool both_ways = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 15 misreads a defaulted comparison.
  auto operator<=>(const Link&) const = default;
};

struct Measurement {
  std::string name;
  double value = 0;
  std::string unit;
  std::optional<double> floor;  // below this, the check fails
  std::optional<std::string> floor_source;
  std::optional<Ranking> ranking;
  std::optional<double> spread_percent;  // the samples' interquartile range
  std::optional<double> clock_mhz;       // the engine clock just after the last sample
  std::optional<double> ceiling;         // above this, the check fails
  std::optional<std::string> ceiling_source;
  Status status = Status::kPass;  // what came of holding it to its limits and against its like
  std::optional<Link> link;

  // None for one that is only recorded.
  std::optional<Better> better() const;
  bool is_alike_on_siblings() const {
    return ranking && ranking->steadiness == Steadiness::kSteady;
  }
};

// "bandwidth 402.1 GB/s"
std::string describe(const Measurement& measurement);

struct ThreadState {
  int id = 0;
  std::string name;
  std::string state;
  std::string wait_channel;
};

// What is kept of a hang or crash. Versions and module parameters stand once, with the run.
struct Evidence {
  std::vector<ThreadState> threads;
  std::vector<std::string> runtime_messages;
  std::optional<std::vector<std::string>> kernel_log;         // none if it could not be read
  std::optional<std::map<std::string, int64_t>> ras_changes;  // likewise
  std::vector<Sample> telemetry;
};

struct Result : Case {
  Status status = Status::kPass;
  std::string message;
  double seconds = 0;
  uint64_t seed = 0;
  std::optional<std::string> step;  // the one in flight, for a check that did not end
  std::vector<Measurement> measurements;
  TextMap notes;
  TelemetrySummary telemetry;
  std::optional<std::string> repeat;  // the command that runs this case again
  std::optional<Evidence> evidence;
  std::set<std::string> gaps;  // the parts that it left out, for "Not covered"
  std::map<std::string, std::vector<std::string>> lists;  // such as the addresses of retired pages

  // The status only ever gets worse. The worst reason stands first, since short reports show one.
  void worsen(Status to, const std::string& why);
  // A gap, with a note on the part that it concerns.
  void leave_out(const std::string& part, const std::string& gap);
};

GPUQUAL_DECLARE_ENUM(Status);
GPUQUAL_DECLARE_ENUM(Level);
GPUQUAL_DECLARE_ENUM(Xnack);
GPUQUAL_DECLARE_ENUM(Better);
GPUQUAL_DECLARE_JSON(Case);
GPUQUAL_DECLARE_ENUM(Steadiness);
GPUQUAL_DECLARE_JSON(Ranking);
GPUQUAL_DECLARE_JSON(Link);
GPUQUAL_DECLARE_JSON(Measurement);
GPUQUAL_DECLARE_JSON(ThreadState);
GPUQUAL_DECLARE_JSON(Evidence);
GPUQUAL_DECLARE_JSON(Result);

}  // namespace gpuqual
