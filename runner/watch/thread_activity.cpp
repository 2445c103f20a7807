#include "runner/watch/thread_activity.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/watch/process_stat.hpp"

namespace gpuqual::watch {
namespace {

// Of sleeps and page faults. A spinning thread meets a new page now and then.
constexpr double kLeastEventsOfWork = 20;  // in a second
constexpr double kLeastCpuShareOfWork = 0.1;
// ROCr keeps up to two threads waiting for events at all times, and HIP one for device printf.
constexpr int kMostRuntimeWaiters = 3;

bool mentions_any(const std::string& text, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != text.npos; });
}

int64_t voluntary_switches(const std::filesystem::path& task) {
  constexpr std::string_view kKey = "\nvoluntary_ctxt_switches:";
  const std::string status = read_text(task / "status").value_or("");
  const size_t at = status.find(kKey);
  return at == std::string::npos ? 0 : std::strtoll(&status[at + kKey.size()], nullptr, 10);
}

}  // namespace

Activity& Activity::operator+=(const Activity& other) {
  if (other.wakeups) wakeups = wakeups.value_or(0) + *other.wakeups;
  working += other.working;
  spinning += other.spinning;
  waiting += other.waiting;
  stopped += other.stopped;
  return *this;
}

std::optional<ThreadActivity::Thread> ThreadActivity::read_thread(
    const std::filesystem::path& task) const {
  const std::optional<ProcessStat> stat = read_process_stat(task);
  if (!stat || (!ignored_prefix_.empty() && stat->name.starts_with(ignored_prefix_)))
    return std::nullopt;
  const bool sleeps = stat->state == 'S' || stat->state == 'D';
  const std::string channel = sleeps ? read_text(task / "wchan").value_or("") : "";
  return Thread{
      .state = stat->state,
      .ticks = stat->cpu_ticks,
      .faults = stat->page_faults,
      .sleeps = voluntary_switches(task),
      .awaits_event = channel.starts_with("kfd_wait_on_events"),
      .is_stuck_in_driver =
          stat->state == 'D' && mentions_any(channel, {"amdgpu", "kfd", "dma_fence", "svm_range"}),
      // The runtime's threads wait for events and locks, and for nothing else.
      .is_programs_own =
          task.filename() == std::to_string(pid_) ||
          mentions_any(channel, {"nanosleep", "select", "poll", "pipe", "wait_woken"})};
}

std::optional<Activity> ThreadActivity::look(double now) {
  const double seconds = now - std::exchange(looked_, now);
  const std::map<std::string, Thread> before = std::exchange(threads_, {});
  static const auto kTicksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  Activity activity;
  double wakeups = 0;
  int other_waiters = 0;
  for (const std::filesystem::path& task : list_folder(tasks_)) {
    std::optional<Thread> thread = read_thread(task);
    if (!thread) continue;
    const auto known = before.find(task.filename());
    const Thread& then = known != before.end() ? known->second : *thread;
    thread->is_programs_own = thread->is_programs_own || then.is_programs_own;
    thread->has_awaited_events = thread->awaits_event || then.has_awaited_events;
    threads_[task.filename()] = *thread;
    shows_driver_waits_ = shows_driver_waits_ || thread->awaits_event;
    if (before.empty() || seconds <= 0) continue;

    const auto sleeps = static_cast<double>(thread->sleeps - then.sleeps);
    const double events = (sleeps + static_cast<double>(thread->faults - then.faults)) / seconds;
    const double cpu_share =
        static_cast<double>(thread->ticks - then.ticks) / kTicksPerSecond / seconds;
    // The runtime's event thread spins while the program waits, and sleeps only when work has
    // ended.
    const bool is_event_thread = thread->has_awaited_events && !thread->is_programs_own;
    if (is_event_thread || thread->awaits_event || then.awaits_event) wakeups += sleeps / seconds;
    const bool keeps_running = thread->state == 'R' && then.state == 'R';
    if (thread->state == 'T' || thread->state == 't') {
      ++activity.stopped;
    } else if (events >= kLeastEventsOfWork) {
      activity.working += cpu_share >= kLeastCpuShareOfWork;
    } else if (keeps_running && sleeps > 0 && cpu_share >= kLeastCpuShareOfWork) {
      ++activity.working;
    } else if (thread->is_stuck_in_driver) {
      ++activity.waiting;
    } else if (thread->awaits_event) {
      ++(thread->is_programs_own ? activity.waiting : other_waiters);
    } else if (thread->state == 'R' && (then.state == 'R' || cpu_share >= kLeastCpuShareOfWork)) {
      ++activity.spinning;
    }
  }
  if (before.empty() || threads_.empty()) return std::nullopt;
  activity.waiting += std::max(0, other_waiters - kMostRuntimeWaiters);
  if (shows_driver_waits_) activity.wakeups = wakeups;
  return activity;
}

}  // namespace gpuqual::watch
