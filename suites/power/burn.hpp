// Running a burn under watch, reporting it, and letting the GPU cool.
#pragma once

#include "suites/power/burn_load.hpp"
#include "suites/power/burn_record.hpp"

namespace gpuqual {

// Fails the check, and ends early, at a wrong result or a critical temperature. The record
// is then empty.
BurnRecord burn(Check& check, BurnLoad& load, Seconds duration);

void judge_burn(Check& check, const BurnRecord& record);

// A later partition has that of its device.
std::optional<double> chip_temperature(Check& check);

// Until the chip is near `celsius` again, or has stopped cooling.
void await_cooling(Check& check, double celsius);

}  // namespace gpuqual
