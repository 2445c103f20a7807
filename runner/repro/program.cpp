#include "runner/repro/program.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "runner/supervisor/lane.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual::repro {

std::optional<Exit> Program::watch(Seconds watchdog, const std::function<bool()>& meanwhile) {
  WatchedTime silence;
  while (true) {
    const std::optional<Exit> exit = child_.wait();
    const size_t before = child_.output().bytes_received();
    output_.collect(child_.output());
    longest_silence_ = std::max(longest_silence_, silence.elapsed());
    if (child_.output().bytes_received() > before) silence.restart();
    if (exit || silence.elapsed() > watchdog) return exit;
    if (!meanwhile()) return std::nullopt;
    LineStream::wait_for_any(std::array{&child_.output()}, 50ms);
  }
}

std::vector<ThreadState> Program::threads() const {
  std::vector<ThreadState> all;
  for (const Process& process : process_family(pid())) {
    const std::vector<ThreadState> own = read_threads(process.pid);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

bool Program::end() {
  kill_family();
  const bool has_died = child_.wait(kTimeToDie).has_value();
  // An unfinished last line, as pytest leaves of a test that hangs, comes once the pipe is closed.
  for (const auto began = Clock::now(); !child_.output().ended() && since(began) < 500ms;) {
    LineStream::wait_for_any(std::array{&child_.output()}, 20ms);
    output_.collect(child_.output());
  }
  return has_died;
}

void Program::kill_family() {
  // Once it has ended, its number may be someone else's.
  if (child_.wait()) return;
  for (const Process& process : process_family(pid())) kill(process.pid, SIGKILL);
  child_.kill_group();
}

}  // namespace gpuqual::repro
