// All that a gpuqual-suites process is told. Its parent sends it first, as one line on the channel.
#pragma once

#include "core/base/text_file.hpp"
#include "core/model/inventory.hpp"
#include "core/model/run_options.hpp"

namespace gpuqual {

constexpr const char* kSetupFlag = "--setup-from-parent";

// What a run knows from before its start. docs/node-memory.md has the rules.
struct Recollection {
  std::vector<Finding> incidents;  // those that this run cannot clear
  // By device and counter, the errors that `gpuqual acknowledge` has accepted.
  std::map<std::string, std::map<std::string, int64_t>> accepted_counts;
  bool gpus_are_accepted = false;  // a person says so, with --expect or `gpuqual acknowledge`
  TextMap gaps;                    // what is not known, and why
  std::optional<std::string> damage;
};

struct CheckSetup {
  CheckOptions options;
  Inventory node;
  // As the run read them, so that all its processes agree whatever becomes of the files.
  std::optional<TextFile> config;
  std::optional<TextFile> baseline;
  bool run_is_passive = false;               // it puts no work on any GPU
  std::optional<Recollection> recollection;  // none outside `gpuqual run`
  bool is_sacrificial = false;  // its parent is a check, for which it tries what may kill a process
};

GPUQUAL_DECLARE_JSON(Recollection);
GPUQUAL_DECLARE_JSON(CheckSetup);

}  // namespace gpuqual
