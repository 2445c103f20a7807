#include "suites/wake/wake_up.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "fixtures/compare/large_buffer.hpp"
#include "kernels/fma.hpp"
#include "monitor/client/monitor_link.hpp"

namespace gpuqual {
namespace {

// The driver lets go of a process some time after its end, and only then starts the delay.
constexpr Seconds kBeyondDelay = 1s;
constexpr Seconds kSuspendPatience = 5s;
// A longer autosuspend delay is not waited for, unless --idle says so.
constexpr Seconds kLongestDelay = 30s;

constexpr const char* kDeepestStateNote = "deepest state seen";

// Newer runtimes keep copies of up to 16 KiB from the SDMA engines.
size_t first_work_words(const Check& check) {
  return check.by_budget(16 * kMiB, kMiB / 4) / sizeof(uint64_t);
}

template <class T>
std::shared_ptr<Buffer<T>> shared_poisoned(size_t count, Memory memory) {
  auto buffer = std::make_shared<Buffer<T>>(count, memory);
  buffer->poison();
  return buffer;
}

}  // namespace

WakeUp::WakeUp(Check& check) : check_(check), pm_(check.gpu()) {
  if (pm_.resume_has_failed()) {
    check_.fail("the GPU has been unusable since it failed to resume from runtime suspend");
    throw Check::Stop();
  }
  saw(SleepState::kNone);
}

Seconds WakeUp::long_gap() const {
  const Seconds delay = pm_.autosuspend_delay();
  const bool usable = delay > kDefaultAutosuspendDelay && delay <= kLongestDelay;
  return (usable ? delay : kDefaultAutosuspendDelay) + kBeyondDelay;
}

Seconds WakeUp::chosen(Seconds gap) const {
  return Seconds(check_.options().idle_seconds.value_or(gap.count()));
}

void WakeUp::saw(SleepState state) {
  deepest_ = std::max(deepest_, state);
  check_.note(kDeepestStateNote, to_string(deepest_));
}

// Returns "after 6 s idle".
std::string WakeUp::idle(Seconds gap, Seconds more_until_suspended) {
  if (gap > 0s) {
    check_.step(fmt::format("idle for {:g} s", gap.count()), gap + more_until_suspended);
    const QuietWatch quiet(check_.monitor(), check_.gpu());
    std::this_thread::sleep_for(gap);
    for (const Seconds end = gap + more_until_suspended; gap < end && !pm_.has_suspended();) {
      std::this_thread::sleep_for(500ms);
      gap += 500ms;
    }
    // The one look at the sensors, now that the gap is over. A suspended GPU's are left unread.
    saw(check_.monitor().sample(check_.gpu()).sleep_state.value_or(SleepState::kNone));
  }
  if (pm_.has_suspended()) saw(SleepState::kRuntimeSuspend);
  return fmt::format("after {:g} s idle", gap.count());
}

// An error of the runtime is this check's finding, and says what the GPU had been through.
void WakeUp::survive(const std::string& what, const std::function<void()>& action) {
  std::optional<std::string> trouble;
  try {
    action();
  } catch (const std::runtime_error& error) {
    const auto* hip_error = dynamic_cast<const HipError*>(&error);
    const bool memory_is_full = hip_error != nullptr && hip_error->status == hipErrorOutOfMemory;
    if (memory_is_full && !pm_.resume_has_failed()) throw;
    trouble = error.what();
  }
  if (pm_.resume_has_failed()) {
    trouble = "the GPU did not resume from runtime suspend" + (trouble ? "; " + *trouble : "");
  }
  if (!trouble) return;
  // One such GPU can keep the runtime from starting on any.
  for (const Gpu& other : check_.node().gpus) {
    if (!pm_.resume_has_failed() && RuntimePm(other).resume_has_failed()) {
      check_.block(fmt::format("{}: {}; GPU {} did not resume from runtime suspend", what, *trouble,
                               other.index));
    }
  }
  check_.fail(
      fmt::format("{}: {} ({}: {})", what, *trouble, kDeepestStateNote, to_string(deepest_)));
  throw Check::Stop();
}

void WakeUp::start_runtime(const std::string& when) {
  check_.rendezvous();  // a runtime that starts wakes every GPU
  const std::string what = "start the runtime " + when;
  const auto began = Clock::now();
  survive(what, [&] {
    check_.start_runtime(what);
    HIP_CHECK(hipDeviceSynchronize());  // which makes its queue and loads its own kernels
  });
  check_.measure("runtime start " + when, since(began) / 1ms, "ms");
}

void WakeUp::perform(const FirstWork& work, const std::string& when) {
  const std::string what = work.name + " " + when;
  check_.step(what);
  const auto began = Clock::now();
  survive(what, [&] {
    HIP_CHECK(work.start());
    HIP_CHECK(hipDeviceSynchronize());
    check_.measure(what, since(began) / 1ms, "ms");
    check_.step("verify the " + what);
    check_.expect(what, work.compare());
  });
}

void WakeUp::first_work_of_process(const std::string& when) {
  const std::string where = "in a process started " + when;
  perform(first_code_load(check_), where);
  perform(first_copy(check_, Memory::kPageable), where);
  perform(first_copy(check_, Memory::kPinned), where);
  perform(first_kernel(check_, Memory::kDevice), where);
}

void WakeUp::start() { start_runtime("with no gap"); }

void WakeUp::start_after(Seconds gap) {
  const std::string when = idle(chosen(gap));
  start_runtime(when);
  first_work_of_process(when);
}

void WakeUp::start_after_suspend() {
  if (const auto reason = pm_.why_never_suspends()) check_.skip(*reason);
  const Seconds delay = pm_.autosuspend_delay();
  const bool gap_is_given = check_.options().idle_seconds.has_value();
  if (delay > kLongestDelay && !gap_is_given) {
    check_.block(fmt::format("the autosuspend delay is {:g} s; give --idle to wait that long",
                             delay.count()));
  }
  const Seconds gap = chosen(delay + kBeyondDelay);
  const std::string when = idle(gap, gap_is_given ? 0s : kSuspendPatience);
  start_runtime(when);
  first_work_of_process(when);
  if (deepest_ == SleepState::kRuntimeSuspend) return;
  if (gap < delay + kBeyondDelay) check_.skip("--idle is too short for the GPU to suspend");
  check_.block(fmt::format(
      "the GPU had not suspended {}, although its autosuspend delay is {:g} s; is another process "
      "using it or reading its sensors?",
      when, delay.count()));
}

void WakeUp::work_after(Seconds gap, const FirstWork& work) {
  if (tried_.emplace(work.name, chosen(gap)).second) perform(work, idle(chosen(gap)));
}

void WakeUp::rotate(unsigned turn, const std::vector<Memory>& memories) {
  constexpr std::array<Seconds, 4> kGapsBetweenProcesses = {0s, 200ms, 2s, 0s};
  const size_t place = (check_.options().seed + turn) % kGapsBetweenProcesses.size();
  // Drawn first, so that neither --idle nor the XNACK mode changes the choice.
  const uint64_t draw = check_.next_seed();
  const Memory drawn_memory = memories[draw / 3 % memories.size()];

  start_runtime(idle(chosen(kGapsBetweenProcesses[place])));
  for (const Memory memory : memories) {
    for (const Seconds gap : {Seconds(0s), Seconds(200ms)}) {
      work_after(gap, first_copy(check_, memory));
      work_after(gap, first_kernel(check_, memory));
    }
  }
  work_after(place == 0 ? long_gap() : 2s, draw % 3 == 0   ? first_code_load(check_)
                                           : draw % 3 == 1 ? first_copy(check_, drawn_memory)
                                                           : first_kernel(check_, drawn_memory));
}

FirstWork first_copy(Check& check, Memory from) {
  const kernels::Pattern pattern{check.next_seed()};
  const auto source = std::make_shared<Buffer<uint64_t>>(first_work_words(check), from);
  write_pattern_on_cpu({source->data(), source->size()}, pattern);
  const auto to = shared_poisoned<uint64_t>(source->size(), Memory::kDevice);
  return {fmt::format("copy from {} memory", to_string(from)),
          [=] { return hipMemcpy(to->data(), source->data(), to->bytes(), hipMemcpyHostToDevice); },
          [=] { return compare_pattern(*to, pattern); }};
}

FirstWork first_kernel(Check& check, Memory memory) {
  if (memory == Memory::kPageable && check.xnack() != Xnack::kOn) memory = Memory::kDevice;
  const kernels::Pattern pattern{check.next_seed()};
  const auto out = shared_poisoned<uint64_t>(first_work_words(check), memory);
  return {fmt::format("kernel on {} memory", to_string(memory)),
          [=] { return kernels::fill_pattern(out->data(), out->size(), pattern); },
          [=] { return compare_exact(out->download(), pattern); }};
}

FirstWork first_code_load(Check& check) {
  const auto seed = static_cast<uint32_t>(check.next_seed());
  // The CPU poisons pinned memory, so in a new process the GPU has done nothing yet.
  const auto out = shared_poisoned<float>(kernels::kFmaThreads, Memory::kPinned);
  const auto expected = [=](size_t thread) {
    return kernels::fma_reference<float>(thread % kernels::kFmaVariants, 1, seed);
  };
  return {"code load", [=] { return kernels::fma_chains(out->data(), 1, 1, seed); },
          [=] { return compare_exact(out->download(), expected); }};
}

}  // namespace gpuqual
