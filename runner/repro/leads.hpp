// What the counts of a hunt suggest before they prove it, and the settings that avoided the
// failure.
#pragma once

#include <string>
#include <vector>

#include "runner/repro/assessment.hpp"

namespace gpuqual::repro {

// The undecided contrasts that chance alone would seldom give, the likeliest first.
std::vector<Contrast> likely_contrasts(const Assessment& assessment);

struct Workaround {
  std::string setting;  // HSA_ENABLE_SDMA=0
  Tally tally;          // of the trials that differed from the failing ones in this alone
};

// The cheapest first.
std::vector<Workaround> workarounds_seen(const Assessment& assessment);

}  // namespace gpuqual::repro
