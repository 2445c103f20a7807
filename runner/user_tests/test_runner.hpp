// Takes the user's tests through each XNACK mode and each condition, spread over the GPUs.
#pragma once

#include <functional>

#include "runner/user_tests/test_lane.hpp"

namespace gpuqual {

class TestRunner {
 public:
  // Waits for one of the streams, at most that long, and lets the node's watches advance.
  using Watch = std::function<void(std::vector<LineStream*> streams, Seconds patience)>;

  TestRunner(RunContext& context, Watch watch);

  // Of one round.
  std::vector<Case> cases() const;
  // `between_stages` is called while no test runs. Returns early on an interrupt.
  void run_round(const std::function<void()>& between_stages);

 private:
  TestStage make_stage(std::optional<Xnack> xnack, const Condition& condition) const;
  std::optional<NotRun> confirm_mode(Xnack mode);
  void reopen_fixtures(TestStage& stage, std::optional<int> gpu);
  void run_unjudged(const UserTest& test, const TestStage& stage, std::optional<int> gpu);
  void run_stage(TestStage& stage);

  RunContext& context_;
  Watch watch_;
  std::vector<std::optional<Xnack>> modes_;
  std::optional<std::string> why_no_xnack_;
  std::map<Xnack, std::optional<NotRun>> confirmed_modes_;
  // A test's figures in the two modes compare only if they come from one GPU.
  std::map<size_t, int> measured_on_;
};

// Once all rounds are over: what only the whole run shows of the user's tests.
void judge_user_tests(const std::vector<UserTest>& tests, const std::vector<CheckSpec>& checks,
                      const Site& site, Recorder& recorder, bool complete);

}  // namespace gpuqual
