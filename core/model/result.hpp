// The outcome of one check on one GPU in one XNACK mode.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/condition.hpp"
#include "core/model/gpu.hpp"
#include "core/model/telemetry.hpp"
#include "gpuqual/measurement.hpp"

namespace gpuqual {

inline bool is_failure(Status status) { return status >= Status::kFail; }

struct Case {
  std::string check;
  std::optional<int> gpu;      // none for a check of the whole node
  std::optional<Xnack> xnack;  // none where the runtime is not started, and on NVIDIA
  // Of a user's test or a site's check, and of a built-in one in a run with several idle gaps.
  std::optional<Condition> condition;

  bool operator==(const Case&) const = default;
};

// "GPU 0, XNACK on", "GPU 0", "node" or "GPU 0, XNACK on, after 6 s idle".
std::string place_of(const Case& which);

// "Copy.Pinned (GPU 0, XNACK on): message", the form of a finding that a check gave rise to.
std::string attributed(const Case& which, const std::string& message);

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
