// Brings the node's memory up to date at the start and the end of a run, and judges by it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/check_setup.hpp"
#include "core/node/memory/memory_file.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

using CountsByDevice = std::map<std::string, ErrorCounts>;

MemoryFile memory_file_here();

// Adds what the node and its kernel log show now. Returns why a part of the log is unknown, if one
// is.
std::optional<std::string> take_a_look(NodeMemory& memory, const Inventory& node,
                                       const CountsByDevice& counts);

class MemoryWatch {
 public:
  // `can_clear`: the plan tests enough of a GPU to show that it has recovered.
  MemoryWatch(const Inventory& node, const std::vector<Phase>& plan, bool can_clear,
              Recorder& recorder);

  // `counts` has the devices under test. An active run keeps back what it may yet clear.
  Recollection begin(const CountsByDevice& counts, bool node_is_as_expected);
  // Clears what the run has shown to be over. What it kept back and did not clear is then reported.
  void end(const CountsByDevice& counts);

 private:
  void look(const CountsByDevice& counts, const std::function<void(NodeMemory&)>& then);
  std::set<std::optional<std::string>> devices_that_passed() const;

  const Inventory& node_;
  Recorder& recorder_;
  const MemoryFile file_ = memory_file_here();
  std::set<std::string> active_checks_;
  bool reports_ = false;  // the plan has the check that reports what is remembered
  std::optional<NodeMemory> memory_;
  std::optional<std::string> why_not_stored_;
  std::optional<std::string> why_log_is_unknown_;
  std::vector<Incident> kept_back_;
};

}  // namespace gpuqual
