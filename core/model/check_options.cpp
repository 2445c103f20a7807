#include "core/model/check_options.hpp"

#include <random>

#include "core/base/enum_names.hpp"

namespace gpuqual {

uint64_t fresh_seed() { return std::random_device()() % 1'000'000'000; }

GPUQUAL_ENUM_NAMES(Budget, "budget", "full", "small")
GPUQUAL_JSON_FIELDS(CheckOptions, gpus, xnack, seed, budget, allow_power_control,
                    allow_oversubscription, idle_seconds, burn_seconds, config, baseline)

}  // namespace gpuqual
