#include "core/base/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>

#include "core/base/files.hpp"

namespace gpuqual {
namespace {

std::vector<std::string> merged_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

// Not fork(): copying the address space of a HIP process makes the driver evict its queues.
int spawn(pid_t& pid, const std::vector<std::string>& command, const Environment& environment,
          int channel, int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, channel, kChannelFd);

  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> variables = merged_environment(environment);
  const int error = posix_spawnp(&pid, command.at(0).c_str(), &files, &attributes,
                                 c_strings(command).data(), c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::string signal_name(int signal) {
  // glibc has such a table only from 2.32, and RHEL 8 and SLES 15 are older.
  static constexpr std::array kNames = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(SIGHUP == 1 && SIGBUS == 7 && SIGSYS == kNames.size());
  const bool has_name = signal >= SIGHUP && signal <= SIGSYS;
  return "SIG" + (has_name ? kNames.at(signal - 1) : std::to_string(signal));
}

std::string Exit::describe() const {
  if (signal == 0) return "exited with status " + std::to_string(code);
  return "was ended by " + signal_name(signal);
}

bool Exit::was_told_to_stop() const {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

Child::Child(const std::vector<std::string>& command, const Environment& environment) {
  std::array<int, 2> channel;
  std::array<int, 2> output;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) != 0 ||
      pipe2(output.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + command.at(0));
  }
  channel_ = std::make_unique<LineStream>(channel[0]);
  output_ = std::make_unique<LineStream>(output[0]);
  const int error = spawn(pid_, command, environment, channel[1], output[1]);
  close(channel[1]);
  close(output[1]);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + command.at(0));
  }
}

Child::~Child() {
  kill_group();
  wait(200ms);
}

void Child::kill_group() const {
  // Once the child is reaped, its number may belong to someone else.
  if (!exit_) kill(-pid_, SIGKILL);
}

bool Child::is_stopped() const {
  // 1234 (name, which may hold brackets) T 1200 ...
  const std::string stat = read_text("/proc/" + std::to_string(pid_) + "/stat").value_or("");
  const size_t name_end = stat.rfind(") ");
  return !exit_ && name_end != std::string::npos &&
         (stat[name_end + 2] == 'T' || stat[name_end + 2] == 't');
}

std::optional<Exit> Child::wait(Seconds patience) {
  for (const auto began = Clock::now(); !exit_; std::this_thread::sleep_for(2ms)) {
    siginfo_t info{};
    waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == pid_) {
      kill_group();
      waitpid(pid_, nullptr, 0);
      exit_ = info.si_code == CLD_EXITED ? Exit{.code = info.si_status}
                                         : Exit{.signal = info.si_status};
    }
    if (exit_ || since(began) >= patience) break;
  }
  return exit_;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::filesystem::path gpuqual_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

void die_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

}  // namespace gpuqual
