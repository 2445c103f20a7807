// The outcome of one check on one GPU in one XNACK mode.
#pragma once

#include <cstdint>
#include <optional>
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

// How a figure is held against the same figure elsewhere in the run.
struct Ranking {
  Better better = Better::kHigher;
  bool among_siblings = true;  // only for figures that are alike on healthy GPUs of one kind
  // With XNACK on, it warns below this share of the speed with XNACK off. 0 never warns.
  double least_xnack_share = 0.8;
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
};

GPUQUAL_DECLARE_ENUM(Status);
GPUQUAL_DECLARE_ENUM(Level);
GPUQUAL_DECLARE_ENUM(Xnack);
GPUQUAL_DECLARE_ENUM(Better);
GPUQUAL_DECLARE_JSON(Case);
GPUQUAL_DECLARE_JSON(Ranking);
GPUQUAL_DECLARE_JSON(Measurement);
GPUQUAL_DECLARE_JSON(ThreadState);
GPUQUAL_DECLARE_JSON(Evidence);
GPUQUAL_DECLARE_JSON(Result);

}  // namespace gpuqual
