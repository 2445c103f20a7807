// What a gpuqual-suites process is told: by the supervisor as one JSON argument, by a person as
// flags.
#pragma once

#include <vector>

#include "core/model/result.hpp"

namespace gpuqual {

// kSmall keeps a rehearsal short. It changes sizes and repeats, never what is checked.
enum class Budget { kFull, kSmall };

struct CheckOptions {
  std::vector<std::string> gpus;  // numbers or PCI addresses; none: all. The first is under test
  std::optional<Xnack> xnack;     // none: whatever the environment gives
  uint64_t seed = 0;
  Budget budget = Budget::kFull;
  bool allow_power_control = false;
  bool allow_oversubscription = false;
  std::optional<double> idle_seconds;  // replaces the idle gaps that checks choose
  std::optional<double> burn_seconds;  // replaces the length that the burn chooses
  std::optional<std::string> config;   // the site's files
  std::optional<std::string> baseline;
};

// Short enough to type, and exact in any JSON reader.
uint64_t fresh_seed();

GPUQUAL_DECLARE_ENUM(Budget);
GPUQUAL_DECLARE_JSON(CheckOptions);

}  // namespace gpuqual
