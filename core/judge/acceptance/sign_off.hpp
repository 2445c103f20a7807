// How each card stands against each of the site's requirements, over all rounds of a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/judge/run.hpp"

namespace gpuqual {

// From best to worst. Only the first is met.
enum class Fulfilment { kMet, kInPart, kWarned, kNotMeasured, kNotMet };

struct SignOffCell {
  std::optional<int> gpu;  // none for the host
  Fulfilment standing = Fulfilment::kNotMeasured;
  std::string found;             // the worst figure, or the pinned value; may be empty
  bool is_beyond_limit = false;  // as opposed to a check that failed for a reason of its own
};

struct SignOffRow {
  std::string name;
  std::string limit;
  std::string checks;              // as the site names them; empty for a pin
  std::vector<SignOffCell> cells;  // one for the host, or one for each GPU of the node

  Fulfilment standing() const;
};

struct SignOff {
  std::string title;
  std::string source;
  std::vector<SignOffRow> rows;
  std::vector<OutsideRequirement> not_covered;

  size_t rows_met() const;
  // "14 of 16 requirements met; 5 more need other tools"
  std::string conclusion() const;
};

// Of a run that has `acceptance`.
SignOff sign_off(const Run& run);

// The events for `run` to record after its checks. One that may yet be resumed is not `complete`.
std::vector<EventBody> judge_requirements(const Run& run, bool complete);

GPUQUAL_DECLARE_ENUM(Fulfilment);
void to_json(Json& json, const SignOff& table);

}  // namespace gpuqual
