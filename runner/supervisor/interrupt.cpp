#include "runner/supervisor/interrupt.hpp"

#include <csignal>
#include <cstring>

namespace gpuqual {
namespace {

volatile std::sig_atomic_t caught_signal = 0;
std::optional<std::string> other_interruption;

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a hang-up is to be ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // Inherited as ignored, it would make the kernel discard the children's exit status.
  std::signal(SIGCHLD, SIG_DFL);
}

void interrupt(const std::string& reason) {
  if (!interruption()) other_interruption = reason;
}

void interrupt_with(const std::string& child, const Exit& exit) {
  interrupt("interrupted: " + child + " " + exit.describe());
}

std::optional<std::string> interruption() {
  if (other_interruption || caught_signal == 0) return other_interruption;
  return "interrupted by " + signal_name(caught_signal);
}

}  // namespace gpuqual
