// Following the engine clock as load comes and goes.
#pragma once

#include "core/node/power/settings.hpp"
#include "suites/power/steady_load.hpp"

namespace gpuqual {

// The dies of an MI250 share one meter and one cap, which the first one shows.
const Gpu& metered_gpu(const Check& check);
PowerSettings settings_with_package_cap(Check& check);

// Skips the check if the GPU shows no engine clock, as partitions and virtual functions may not.
void require_clock_sensor(Check& check);

// How long it takes until a sample satisfies `reached`; none if that is longer than `patience`.
std::optional<Seconds> await_sample(Check& check, Seconds patience,
                                    const std::function<bool(const Sample&)>& reached);

// Likewise, for the samples of another GPU.
std::optional<Seconds> await_sample(Check& check, const Gpu& gpu, Seconds patience,
                                    const std::function<bool(const Sample&)>& reached);

// How long it takes until the clock is low, or the GPU asleep.
std::optional<Seconds> await_rest(Check& check, Seconds patience);

// Runs the load, verifies it, and judges the clock under it. Returns how long the clock took to
// rise, if it did.
std::optional<Seconds> judge_clock_under_load(Check& check, SteadyLoad& load);

// Turns the load on and off `hertz` times a second, at the same instants in every process.
Comparison pulse(SteadyLoad& load, int hertz, Seconds duration);

}  // namespace gpuqual
