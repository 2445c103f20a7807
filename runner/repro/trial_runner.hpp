// Runs trials so that each really has the conditions that it is counted under.
#pragma once

#include "runner/repro/attempt.hpp"

namespace gpuqual::repro {

class TrialRunner {
 public:
  TrialRunner(Hunt& hunt, std::filesystem::path folder, Seconds budget)
      : hunt_(hunt), folder_(std::move(folder)), budget_(budget) {}

  ~TrialRunner();
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;

  // Keeps the files of a trial that fails or never ends. Throws HuntOver.
  Trial run(const Conditions& conditions);

 private:
  Attempt attempt_for(const Conditions& conditions) const;
  void note_if_overdue(const Attempt& attempt, Seconds took);
  Trial probe(std::optional<int> gpu, Xnack mode);
  void give_work(std::optional<int> gpu);
  std::optional<Trial> refusal_of_xnack_on(std::optional<int> gpu);

  Hunt& hunt_;
  std::filesystem::path folder_;
  TimeBudget budget_;
  std::map<std::optional<int>, std::optional<Trial>> xnack_refusals_;  // by GPU
};

}  // namespace gpuqual::repro
