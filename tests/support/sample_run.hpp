// Runs made of a few events.
#pragma once

#include "core/judge/run.hpp"

namespace gpuqual::test {

inline const Case kTriad{"Bandwidth.Triad", 0, Xnack::kOn};
inline const std::string kPci = "0000:03:00.0";

inline Run run_of(const std::vector<EventBody>& events) {
  Run run;
  for (const EventBody& body : events) run.apply({.body = body});
  run.close();
  return run;
}

}  // namespace gpuqual::test
