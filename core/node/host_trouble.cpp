#include "core/node/host_trouble.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "core/node/host_memory.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;
// The runtime compiles kernels of its own as it starts, through temporary files.
constexpr uint64_t kTemporaryBytes = 16 * kMebibyte;
constexpr uint64_t kLeastAddressSpace = 2048 * kMebibyte;
constexpr uint64_t kLeastHostBytes = 128 * kMebibyte;
constexpr uint64_t kLeastOpenFiles = 64;
constexpr size_t kThreadsOfRuntime = 16;

uint64_t own_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::optional<std::string> why_no_temporary_files(size_t processes) {
  if (own_limit(RLIMIT_FSIZE) < kTemporaryBytes) {
    return fmt::format("`ulimit -f` allows files of {} KiB, and the runtime needs {} MiB",
                       own_limit(RLIMIT_FSIZE) / 1024, kTemporaryBytes / kMebibyte);
  }
  const char* chosen = getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string probe = folder + "/gpuqual-probe-XXXXXX";
  const int fd = mkostemp(probe.data(), O_CLOEXEC);
  int error = fd < 0 ? errno : 0;
  struct statvfs disk {};
  if (fd >= 0) {
    unlink(probe.c_str());
    fstatvfs(fd, &disk);
    error = posix_fallocate(fd, 0, kMebibyte);  // only a write shows a quota
    close(fd);
  }
  const uint64_t room = (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
  // A file system without a size gives zero for all.
  if (error == 0 && (disk.f_blocks == 0 || room >= processes * kTemporaryBytes))
    return std::nullopt;
  return fmt::format(
      "the runtime needs {} MiB in the temporary folder {} (TMPDIR): {}",
      processes * kTemporaryBytes / kMebibyte, folder,
      error != 0 ? std::strerror(error) : fmt::format("only {} MiB are free", room / kMebibyte));
}

// Trying covers `ulimit -u`, the pids of a cgroup and the kernel's own limits alike.
std::optional<std::string> why_no_threads(size_t wanted) {
  constexpr size_t kMostToTry = 256;
  constexpr size_t kStackBytes = 128 << 10;  // the default would use up a limit on addresses
  wanted = std::min(wanted, kMostToTry);
  std::mutex gate;
  const auto pass_gate = [](void* mutex) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  pthread_attr_t small{};
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, kStackBytes);
  std::vector<pthread_t> threads;
  {
    const std::lock_guard closed(gate);
    for (pthread_t thread{};
         threads.size() < wanted && pthread_create(&thread, &small, pass_gate, &gate) == 0;) {
      threads.push_back(thread);
    }
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
  if (threads.size() == wanted) return std::nullopt;
  return fmt::format(
      "only {} more threads can be started, and {} are needed: see `ulimit -u` and the job's or "
      "container's limit on processes",
      threads.size(), wanted);
}

}  // namespace

std::optional<std::string> address_space_limit() {
  if (own_limit(RLIMIT_AS) == RLIM_INFINITY) return std::nullopt;
  return fmt::format("`ulimit -v` allows a process {} MiB of addresses",
                     own_limit(RLIMIT_AS) / kMebibyte);
}

std::optional<std::string> host_shortage(size_t processes) {
  if (own_limit(RLIMIT_AS) < kLeastAddressSpace) {
    return address_space_limit().value_or("") + ", which is too few for the runtime";
  }
  if (own_limit(RLIMIT_NOFILE) < kLeastOpenFiles) {
    return fmt::format("`ulimit -n` allows only {} open files", own_limit(RLIMIT_NOFILE));
  }
  if (const uint64_t bytes = available_host_bytes();
      bytes > 0 && bytes < processes * kLeastHostBytes) {
    return fmt::format("the host or the job has only {} MiB of memory left", bytes / kMebibyte);
  }
  const auto no_files = why_no_temporary_files(processes);
  return no_files ? no_files : why_no_threads(processes * kThreadsOfRuntime);
}

bool is_host_shortage(int error) {
  return error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE ||
         error == ENOSPC || error == EDQUOT || error == EFBIG;
}

std::optional<std::string> sibling_in_the_way(const Inventory& node, const std::vector<Gpu>& used) {
  const std::string lead = "the runtime opens every GPU as it starts, and ";
  for (const AbsentGpu& gpu : node.absent) {
    if (gpu.is_locked) return lead + gpu.describe();
  }
  for (const Gpu& gpu : node.gpus) {
    if (std::ranges::count(used, gpu.device_pci(), &Gpu::device_pci) == 0 &&
        sysfs::has_failed_to_resume(sysfs::pci_device(gpu.device_pci()))) {
      return fmt::format("{}GPU {} has failed to resume", lead, gpu.index);
    }
  }
  return std::nullopt;
}

}  // namespace gpuqual
