// What a site asks of a node before it accepts it. docs/acceptance.md has the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/result.hpp"

namespace gpuqual {

// A value that the site has pinned, beside what the node showed.
struct PinReading {
  std::string name;  // "Firmware smc"
  std::string wanted;
  std::optional<int> gpu;            // none for the host
  std::optional<std::string> found;  // none if it could not be read
  bool is_met = false;
};

// Checks that must pass, or one of their figures that must be within a limit.
struct Requirement {
  std::string name;
  std::string check;  // names, suites or globs, between commas
  std::optional<std::string> measurement;
  std::optional<std::string> or_measurement;  // stands in for it in a round that has both
  std::optional<Xnack> xnack;
  std::optional<double> floor;
  std::optional<double> ceiling;
  std::optional<std::string> unit;
  std::vector<std::string> checks;  // those of this build that it stands for
};

// A requirement that needs another program.
struct OutsideRequirement {
  std::string name;
  std::string use;
};

struct Acceptance {
  std::string title;
  std::string source;
  std::vector<PinReading> pins;
  std::vector<Requirement> requirements;
  std::vector<OutsideRequirement> not_covered;
};

GPUQUAL_DECLARE_JSON(PinReading);
GPUQUAL_DECLARE_JSON(Requirement);
GPUQUAL_DECLARE_JSON(OutsideRequirement);
GPUQUAL_DECLARE_JSON(Acceptance);

}  // namespace gpuqual
