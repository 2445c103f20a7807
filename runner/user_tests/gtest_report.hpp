// What a GoogleTest program says of its tests in its XML report, which every version can write.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace gpuqual {

struct GtestCase {
  enum class Outcome { kPassed, kFailed, kSkipped, kNotRun, kListed };

  std::string name;  // Suite.Test
  Outcome outcome = Outcome::kPassed;
  std::string message;  // of its first failure, or the reason to skip
  std::vector<std::pair<std::string, std::string>> properties;
};

// Reads as much as is there of a report that was cut short.
std::vector<GtestCase> parse_gtest_report(const std::string& xml);

}  // namespace gpuqual
