// What went on around a check, which it could not see itself, changes its result.
#include <fmt/format.h>

#include "core/judge/run.hpp"

namespace gpuqual {

void charge_kernel_log(Result& result, const Finding& logged) {
  if (logged.severity == Severity::kInfo || result.status == Status::kSkip) return;
  result.worsen(status_for(logged.severity),
                fmt::format("the kernel log shows {}: {}", logged.kind, logged.message));
}

void discount_speed(Result& result, std::vector<Finding>& findings, const std::string& other_job) {
  result.notes["not alone"] = other_job;
  result.measurements.clear();
  const bool was_slow = std::erase_if(findings, [](const Finding& finding) {
                          return finding.category == Category::kSpeed;
                        }) > 0;
  if (!was_slow || !findings.empty() || result.status > Status::kFail) return;
  result.status = Status::kBlocked;
  result.message = "it was slow, but not alone: " + other_job;
}

}  // namespace gpuqual
