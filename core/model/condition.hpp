// What is done to the GPU around a test, besides choosing its XNACK mode.
#pragma once

#include <optional>
#include <string>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

// The power setting that is changed, and changed back, while a test runs.
enum class Switch { kLevel, kClock, kCap };

struct Condition {
  double idle_seconds = 0;  // for which the GPU has no work before the test starts
  std::optional<Switch> switched;
  bool on_any_gpu = false;  // the test takes whichever GPU is free, so the plan names none

  auto operator<=>(const Condition&) const = default;
};

// "after 6 s idle" or "switching cap"; empty if nothing is done.
std::string describe(const std::optional<Condition>& condition);
// "idle-6s" or "switch-cap", for the names of files and of JUnit's classes; likewise.
std::string label_of(const std::optional<Condition>& condition);

GPUQUAL_DECLARE_ENUM(Switch);
GPUQUAL_DECLARE_JSON(Condition);

}  // namespace gpuqual
