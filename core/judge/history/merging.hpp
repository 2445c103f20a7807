// One cause shows in many figures, in both XNACK modes and on many hosts.
#pragma once

#include "core/judge/history/trouble.hpp"

namespace gpuqual::history {

// Also leaves out what the question is not about.
Troubles one_for_each_fact(const Record& record, Troubles troubles);

}  // namespace gpuqual::history
