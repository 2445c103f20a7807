// What went on around a check, which it could not see itself, changes its result.
#pragma once

#include "core/model/finding.hpp"

namespace gpuqual {

// `logged` is the worst that the kernel log showed for its GPU while it ran.
void charge_kernel_log(Result& result, const Finding& logged);

// Another job came to its GPU, so its speed says nothing. What was wrong is wrong all the same.
void discount_speed(Result& result, std::vector<Finding>& findings, const std::string& other_job);

}  // namespace gpuqual
