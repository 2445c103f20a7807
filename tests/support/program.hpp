// Running the built programs as a user would.
#pragma once

#include <functional>
#include <set>

#include "core/base/child.hpp"
#include "core/base/json.hpp"
#include "core/model/check_spec.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {

using Words = std::vector<std::string>;

// The path of gpuqual, gpuqual-suites or gpuqual-vnode.
std::string built(const std::string& program);

struct Outcome {
  int code = -1;  // 128 + the signal, if one ended it
  std::string output;
};

// Reads its output to the end. Throws if it takes more than a few minutes.
Outcome finish(Child& child);
Outcome execute(const Words& command, const Environment& environment = {});
Outcome gpuqual(Words arguments, const Environment& environment = {});

// Polls; throws if `condition` does not come to hold within a minute.
void await(const std::string& what, const std::function<bool()>& condition);

// What `gpuqual list --json` prints. Throws if a check names a kind of finding that is not built
// in.
BuildDescription listed_build();
bool build_has_code_for(const std::string& gfx);

// report.json, with what tests ask of it.
struct Report {
  Json json;

  explicit Report(const std::string& text) : json(Json::parse(text)) {}

  // Throws unless there is exactly one. `gpu` and `xnack` may be null.
  const Json& result(const std::string& check, const Json& gpu, const Json& xnack) const;
  std::vector<Json> results_with(const std::string& status) const;
  // "kind@pci" or "kind" for each finding that is not merely information.
  std::set<std::string> findings() const;
  std::string pci_of(int gpu) const;
};

// `gpuqual run ARGUMENTS --out ...`, finished.
struct FinishedRun {
  explicit FinishedRun(Words arguments, const Environment& environment = {});

  Scratch folder;
  Outcome outcome;
  Report report;
};

}  // namespace gpuqual::test
