#include "runner/watch/attached_process.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

namespace gpuqual::watch {
namespace {

// The headers of older systems lack these. The number is the same on every architecture.
constexpr long kPidfdOpen = 434;
struct PidfdInfo {
  static constexpr uint64_t kExit = 8;  // since Linux 6.15

  uint64_t mask = kExit;
  uint64_t cgroup = 0;
  std::array<uint32_t, 11> ids{};
  int32_t wait_status = 0;
};

Exit exit_from_status(int status) {
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

// The first thread may end before the others.
bool is_over(const ProcessStat& stat) { return stat.state == 'Z' && stat.threads <= 1; }

bool may_inspect(int pid) {
  struct stat folder {};
  return geteuid() == 0 ||
         (stat(fmt::format("/proc/{}", pid).c_str(), &folder) == 0 && folder.st_uid == geteuid());
}

}  // namespace

AttachedProcess::AttachedProcess(int pid) : pid_(pid) {
  const std::optional<ProcessStat> stat = read_process_stat(pid);
  if (!stat || is_over(*stat)) {
    throw std::invalid_argument(
        fmt::format("--pid: there is no process {}; `gpuqual info` lists those on each GPU", pid));
  }
  first_ = *stat;
  pidfd_ = static_cast<int>(syscall(kPidfdOpen, pid, 0));
}

AttachedProcess::~AttachedProcess() {
  if (pidfd_ >= 0) close(pidfd_);
}

bool AttachedProcess::has_ended() {
  const std::optional<ProcessStat> stat = read_process_stat(pid_);
  if (stat && stat->started == first_.started) {
    if (!is_over(*stat)) return false;
    if (may_inspect(pid_)) exit_ = exit_from_status(stat->wait_status);
  } else if (PidfdInfo info; ioctl(pidfd_, _IOWR(0xff, 11, PidfdInfo), &info) == 0 &&
                             (info.mask & PidfdInfo::kExit) != 0) {
    exit_ = exit_from_status(info.wait_status);
  }
  return true;
}

}  // namespace gpuqual::watch
