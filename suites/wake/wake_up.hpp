// Lets a GPU idle, then times and verifies the first work that it is given.
#pragma once

#include <set>

#include "fixtures/check/check.hpp"
#include "gpuqual/buffer.hpp"
#include "suites/wake/runtime_pm.hpp"

namespace gpuqual {

// Work to wake a GPU with. Its buffers are filled and poisoned beforehand, since that is work too,
// and only the first piece after a gap meets a sleeping GPU.
struct FirstWork {
  std::string name;
  std::function<hipError_t()> start;
  std::function<Comparison()> compare;
};

// To the GPU, from any memory that the CPU can write.
FirstWork first_copy(Check& check, Memory from);

// The kernel writes `memory`; device memory in place of pageable, unless XNACK is on.
FirstWork first_kernel(Check& check, Memory memory);

// The runtime loads a file's code when one of its kernels is first launched. So this is a code
// load once in a process, and only if it has launched no FMA kernel.
FirstWork first_code_load(Check& check);

// --idle replaces every gap that is given here. Work that would only be repeated is left out.
class WakeUp {
 public:
  explicit WakeUp(Check& check);

  // Beyond the autosuspend delay.
  Seconds long_gap() const;

  // These three start the runtime: at once; after a gap between processes; or once the GPU has
  // suspended, without which the check is no pass.
  void start();
  void start_after(Seconds gap);
  void start_after_suspend();

  // Idles inside the process, and then does the work.
  void work_after(Seconds gap, const FirstWork& work);

  // A start after a short gap; a copy and a kernel on each memory after 0 s and 0.2 s; and the
  // seed's choice of work after 2 s. Four checks do this, and there is time for one long gap among
  // them: the seed says whose `turn` (0 to 3) it is to have that in place of the 2 s.
  void rotate(unsigned turn, const std::vector<Memory>& memories);

 private:
  Seconds chosen(Seconds gap) const;
  std::string idle(Seconds gap, Seconds more_until_suspended = {});
  void start_runtime(const std::string& when);
  void first_work_of_process(const std::string& when);
  void perform(const FirstWork& work, const std::string& when);
  void survive(const std::string& what, const std::function<void()>& action);
  void saw(SleepState state);

  Check& check_;
  RuntimePm pm_;
  SleepState deepest_ = SleepState::kNone;
  std::set<std::pair<std::string, Seconds>> tried_;
};

}  // namespace gpuqual

// A fresh process on every GPU, so that no other holds one awake or gives it work. After the
// purpose and the expected seconds come the pairs of its environment.
#define GPUQUAL_WAKE_CHECK(name, its_purpose, its_seconds, ...)                                 \
  GPUQUAL_CHECK(Wake, name, .purpose = (its_purpose), .level = Level::kStandard,                \
                .finding = kind::kWakeFailure, .scope = Scope::kTogether,                       \
                .runtime = Runtime::kLater, .environment = {__VA_ARGS__}, .idles_itself = true, \
                .measures = {"runtime start with no gap", "* s idle"}, .seconds = (its_seconds))
