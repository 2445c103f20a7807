// The options of a run: one table for every command line that takes them or is made from them.
#pragma once

#include <functional>

#include "core/model/run_options.hpp"

namespace gpuqual {

// Where an option applies besides `gpuqual run`.
enum OptionUse : unsigned {
  kInRepeat = 1,  // the command after "Repeat:"
  kInSuites = 2,  // gpuqual-suites, run by hand
  kInReproOfChecks = 4,
  kInReproOfCommand = 8,
  kInCtest = 16,  // after the "--" of `gpuqual ctest`
  kInFleet = 32,
};

struct RunOption {
  std::string name;   // --gpus
  std::string value;  // LIST, or the choices as on|off; empty for a flag
  const char* purpose;
  unsigned uses;
  // Throws std::invalid_argument, saying what would be right.
  std::function<void(RunOptions&, const std::string& text)> take;
  // The text that take() would need; none if the option is not set, and empty for a flag that is.
  std::function<std::optional<std::string>(const RunOptions&)> give;
  bool may_repeat = false;  // each take() adds to the earlier ones; give() may have a line for each
};

const std::vector<RunOption>& run_option_table();
// Null if `gpuqual run` takes it from elsewhere, as it does --virtual.
const RunOption* find_run_option(const std::string& name);

// The arguments of `gpuqual` that ask for this run.
std::vector<std::string> run_arguments(const RunOptions& options);
// The run of one case alone, under the conditions that it had in the run `whole`.
RunOptions options_to_repeat(const RunOptions& whole, const Case& which, uint64_t seed);

}  // namespace gpuqual
