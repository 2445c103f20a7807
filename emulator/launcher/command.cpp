// Starting the command and passing signals on to it.
#include "emulator/launcher/command.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace gpuqual::vnode {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

// A signal does not say whether it went to one process or to the whole group. This idle member
// of the group does: it has the signal pending only in the second case.
class Witness {
 public:
  explicit Witness(const std::function<void()>& if_orphaned) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    pid_ = checked(fork(), "fork");
    socket_ = ends[pid_ == 0];
    close(ends[pid_ != 0]);
    if (pid_ != 0) return;
    answer_questions();
    if_orphaned();
    _exit(0);
  }

  ~Witness() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    close(socket_);
  }

  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  bool also_got(int signal) const {
    bool got = false;
    send(socket_, &signal, sizeof signal, MSG_NOSIGNAL);
    recv(socket_, &got, sizeof got, 0);
    return got;
  }

 private:
  void answer_questions() const {
    for (int signal = 0; recv(socket_, &signal, sizeof signal, 0) > 0;) {
      const sigset_t wanted = set_of({signal});
      const timespec at_once{};
      const bool got = sigtimedwait(&wanted, nullptr, &at_once) == signal;
      send(socket_, &got, sizeof got, MSG_NOSIGNAL);
    }
  }

  pid_t pid_;
  int socket_;
};

// -1 if none came in time.
int await_signal(const sigset_t& signals, std::optional<double> seconds) {
  if (!seconds) return sigwaitinfo(&signals, nullptr);
  const auto whole = static_cast<time_t>(*seconds);
  const timespec limit{whole, static_cast<long>((*seconds - static_cast<double>(whole)) * 1e9)};
  return sigtimedwait(&signals, nullptr, &limit);
}

[[noreturn]] void become(char* const* arguments, pid_t launcher, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) _exit(1);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(arguments[0], arguments);
  const int error = errno;
  fmt::print(stderr, "gpuqual-vnode: cannot run '{}': {}\n", arguments[0], std::strerror(error));
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

CommandRunner::CommandRunner()
    : awaited_(set_of({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})) {
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited_, &original_mask_);
}

int CommandRunner::run(char* const* arguments, const std::function<void()>& clean_up,
                       const Chore& chore) const {
  const pid_t launcher = getpid();
  const pid_t command = checked(fork(), "fork");
  if (command == 0) become(arguments, launcher, original_mask_);
  // Younger than the command, so whatever reaches it has reached the command too.
  const Witness witness(clean_up);

  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    const int signal = await_signal(awaited_, chore());
    if (signal < 0 || signal == SIGCHLD) continue;
    const bool delivered = witness.also_got(signal) && getpgid(command) == getpgrp();
    if (!delivered) kill(command, signal);
  }
  return status;
}

void exit_like(int status) {
  if (WIFEXITED(status)) std::exit(WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  prctl(PR_SET_DUMPABLE, 0);  // the core file is the command's to leave
  std::signal(signal, SIG_DFL);
  const sigset_t fatal = set_of({signal});
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  std::raise(signal);
  std::exit(128 + signal);
}

}  // namespace gpuqual::vnode
