// A run by case and by figure. A soak has each many times over, and its worst round stands for all.
#pragma once

#include "core/judge/run.hpp"

namespace gpuqual {

struct CaseKey {
  std::string check;
  std::optional<int> gpu;
  std::optional<Xnack> xnack;
  std::optional<Condition> condition;

  auto operator<=>(const CaseKey&) const = default;
};

inline CaseKey key_of(const Case& which) {
  return {which.check, which.gpu, which.xnack, which.condition};
}

struct CaseRounds {
  std::vector<size_t> rounds;     // indices into Run::results
  const Result* worst = nullptr;  // the first with the worst status
};

using CaseTable = std::map<CaseKey, CaseRounds>;

CaseTable cases_of(const Run& run);

// A measurement with the result that holds it.
struct Measured {
  const Result* result = nullptr;
  const Measurement* figure = nullptr;

  bool is_worse_than(const Measured& other) const;
};

// By check, name, XNACK mode, condition and GPU. Where no direction is better, the first round
// stands.
std::vector<Measured> worst_figures(const Run& run);

// The result that gave rise to a finding, if it has a command that repeats it.
const Result* result_behind(const Run& run, const Finding& finding);

// "GPU 2 (0000:43:00.0)", or the bare address of a GPU that the run does not know.
std::string gpu_at(const Run& run, const std::string& pci);

// "GPU 3", "GPUs 0-2, 5"
std::string name_gpus(std::vector<int> indices);

}  // namespace gpuqual
