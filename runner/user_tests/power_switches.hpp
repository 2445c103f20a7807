// Changes a power setting back and forth on each package, while tests run there.
#pragma once

#include <map>
#include <memory>

#include "runner/supervisor/run_context.hpp"
#include "runner/user_tests/test_environment.hpp"

namespace gpuqual {

// It is the run's `switches` while it exists, and puts the settings back at its end.
class PowerSwitches {
 public:
  PowerSwitches(Switch setting, RunContext& context);
  ~PowerSwitches();
  PowerSwitches(const PowerSwitches&) = delete;
  PowerSwitches& operator=(const PowerSwitches&) = delete;

  // Call often. Never blocks.
  void advance();

  // Asks for a change at once, so that even the shortest test meets one. Returns a mark.
  int begin_test(const std::vector<int>& gpus);
  // Whether the change that was asked for has been made, or has failed.
  bool is_settled(const std::vector<int>& gpus) const;
  // Why the setting cannot be changed there at all.
  std::optional<NotRun> obstacle(const std::vector<int>& gpus) const;
  // Notes the changes since the mark. Without any, the test has not earned a pass.
  void end_test(const std::vector<int>& gpus, int mark, Result& result) const;

 private:
  struct Package;

  std::vector<Package*> packages_of(const std::vector<int>& gpus) const;
  void take_control(const std::shared_ptr<Package>& package);
  void change(const std::shared_ptr<Package>& package);

  Switch setting_;
  RunContext& context_;
  // Shared with replies that may come from the monitor after this is gone.
  std::map<std::string, std::shared_ptr<Package>> packages_;
};

// A check is slow under a lowered clock or cap by design. What was wrong is wrong all the same.
void excuse_speed(Result& result, std::vector<Finding>& findings);

}  // namespace gpuqual
