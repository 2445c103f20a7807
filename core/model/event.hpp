// The lines of events.jsonl. Every report is a function of these alone.
#pragma once

#include <variant>

#include "core/base/text_file.hpp"
#include "core/model/acceptance.hpp"
#include "core/model/finding.hpp"
#include "core/model/host_facts.hpp"
#include "core/model/result.hpp"
#include "core/model/test_sources.hpp"

namespace gpuqual {

constexpr int kSchema = 1;

struct RunStarted {
  int schema = kSchema;
  std::string version;
  std::string host;
  std::string started;  // UTC, ISO 8601
  std::string command;
  Level level = Level::kQuick;
  std::string filter;
  uint64_t seed = 0;
  bool strict = false;
  std::optional<double> idle_seconds;  // --idle
  std::optional<std::string> virtual_node;
  std::vector<std::string> virtual_arguments;  // the node's --inject and --driver options
  std::optional<double> burn_seconds;          // --burn, or the configuration's
  std::optional<TextFile> config;
  std::optional<TextFile> baseline;
  std::optional<std::string> boot_id;
  double planned_seconds = 0;  // for which it begins new rounds
  // What `run --resume` starts again, and where. Empty if it cannot be resumed.
  std::vector<std::string> arguments;
  std::string directory;
  std::optional<std::string> watched;  // in `gpuqual watch`: "process 4711", "the node"
  std::optional<RecordedTests> tests;  // the user's own
};

// `run --resume` goes on with the run. The events' clock stands still while nothing runs.
struct Resumed {
  std::string resumed;  // UTC, ISO 8601
  std::optional<std::string> boot_id;
  bool after_reboot = false;
};

// How far the watches have read, so that a resumed run can judge what came while nothing ran.
struct Bookmark {
  std::optional<int64_t> kernel_log;                             // the number of the last record
  std::map<std::string, std::map<std::string, int64_t>> counts;  // by device and counter
};

struct NodeSeen {
  std::vector<Gpu> gpus;
  TextMap amdgpu_parameters;
  std::optional<std::string> kernel_command_line;  // none if it could not be read
  HostFacts host;
  std::vector<Gpu> unsupported;  // left out of the run

  // Null if there is no such GPU.
  const Gpu* find(int index) const;
  const Gpu* at(const std::optional<std::string>& pci) const;
};

struct VersionsSeen {
  TextMap versions;
};

// One round of checks. A soak has many, each with a seed of its own.
struct Planned {
  uint64_t seed = 0;
  std::vector<Case> cases;
};

struct CheckStarted : Case {};

struct StepStarted : Case {
  std::string step;
  double planned_seconds = 0;  // time that the step means to take, added to its deadline
  std::optional<int> on_gpu;   // in a check of the node, the one GPU that the step puts to work
};

// The latest result of this case is worse than its check could know, alone.
struct Overturned : Case {
  Status status = Status::kFail;
  std::string message;
  std::string repeat;
  std::string measurement;  // the name of the one that is behind
};

struct RunFinished {
  std::optional<std::string> cut_short;  // why, if it was
};

using EventBody =
    std::variant<RunStarted, NodeSeen, VersionsSeen, Planned, CheckStarted, StepStarted, Result,
                 Sample, Finding, Overturned, RunFinished, Resumed, Bookmark, Acceptance>;

struct Event {
  double time = 0;  // seconds since the run began, on a clock that never steps
  EventBody body;
};

// "REHEARSAL on a virtual 2xmi210: ..."
std::string rehearsal_notice(const std::string& virtual_node);

GPUQUAL_DECLARE_JSON(Event);

}  // namespace gpuqual
