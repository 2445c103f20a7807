// Redirection of paths, and opening of devices and live attributes.
#include "emulator/preload/node_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "emulator/preload/interpose.hpp"

namespace gpuqual::vnode {
namespace {

MarkedFile look_at(int directory_fd, const char* path, int flags) {
  const int saved = errno;
  struct stat status {};
  syscall(SYS_newfstatat, directory_fd, path, &status, flags);
  errno = saved;
  return {mark_in(status.st_mode), status.st_size};
}

bool is_for_writing(int flags) { return (flags & O_ACCMODE) != O_RDONLY; }

int open_text(Mark mark, int64_t number, int flags) {
  const int fd = memfd_create(std::to_string(number).c_str(), flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
  if (fd >= 0) fchmod(fd, mode_with(mark));
  return fd;
}

int open_attribute(AttributeId id, int flags) {
  if (is_for_writing(flags)) return open_text(Mark::kStoredText, id.number(), flags);
  const int fd = open_text(Mark::kShownText, id.number(), flags);
  if (fd >= 0) refresh_text(fd, id);  // stdio reads where this library cannot see it
  return fd;
}

bool is_closed_to_user(dev_t device) {
  const NodeConfig& config = this_node().config();
  if (config.has(FaultKind::kNoPermission)) return true;
  if (!config.has(FaultKind::kNoRenderAccess) || minor(device) < kFirstRenderMinor) return false;
  const std::optional<int> gpu = gpu_behind(device);
  return gpu && config.fault(FaultKind::kNoRenderAccess, *gpu);
}

// /proc/PID/wchan, or /proc/PID/task/THREAD/wchan.
bool is_channel_of_event_waiter(std::string_view path) {
  if (!path.starts_with("/proc/") || !path.ends_with(kEventWaitChannel)) return false;
  path.remove_suffix(std::strlen(kEventWaitChannel));
  const long thread = std::strtol(&path[path.rfind('/') + 1], nullptr, 10);
  return thread > 0 && this_node().waits_for_events(static_cast<pid_t>(thread));
}

int open_device(int directory_fd, const char* path, dev_t device, int flags) {
  if (major(device) == kDrmMajor) {
    const std::optional<int> gpu = gpu_behind(device);
    if (!gpu) return fail_with(ENOENT);
    LockedNode(this_node()).wake(*gpu);
  }
  return static_cast<int>(syscall(SYS_openat, directory_fd, path, flags & ~(O_TRUNC | O_CREAT)));
}

}  // namespace

const std::string& node_directory() {
  static const auto& directory = *new std::string(own_node_directory());
  return directory;
}

const Node& this_node() try {
  static const auto& node = *new Node(node_directory());
  return node;
} catch (const std::exception& error) {
  fmt::print(stderr, "gpuqual-vnode: the virtual node is gone: {}\n", error.what());
  _exit(1);
}

std::optional<int> gpu_behind(dev_t drm_node) {
  return this_node().config().gpu_with_card(static_cast<int>(minor(drm_node)) % kFirstRenderMinor);
}

NodePath::NodePath(const char* path, int directory_fd, Links links) : given_(path) {
  const std::optional<std::string> own =
      path ? path_on_node(directory_fd, path, links) : std::nullopt;
  if (!own && path && is_channel_of_event_waiter(path))
    moved_ = node_directory() + kEventWaitChannel;
  if (!own) return;
  moved_ = node_directory() + *own;
  // Taking the lock clears dead processes out of the listing.
  if (own->find("/kfd/proc") != std::string::npos && access(node_directory().c_str(), F_OK) == 0) {
    const LockedNode tidied(this_node());
  }
}

MarkedFile marked_file(int fd) { return fd < 0 ? MarkedFile{} : look_at(fd, "", AT_EMPTY_PATH); }

MarkedFile marked_file(int directory_fd, const NodePath& path) {
  return path.may_be_marked() ? look_at(directory_fd, path, 0) : MarkedFile{};
}

int permission_error(MarkedFile file, const NodePath& path, int flags) {
  switch (file.mark) {
    case Mark::kDevice:
      return is_closed_to_user(file.size) ? EACCES : 0;
    case Mark::kAttribute:
      return is_for_writing(flags) && !AttributeId::from(file.size).attribute().store ? EACCES : 0;
    case Mark::kLog:
      return 0;
    default:
      if (!path.is_moved() || !is_for_writing(flags)) return 0;
      return (flags & O_CREAT) || syscall(SYS_faccessat, AT_FDCWD, +path, F_OK) == 0 ? EACCES : 0;
  }
}

std::optional<int> open_special(int directory_fd, const NodePath& path, int flags) {
  if (flags & (O_PATH | O_DIRECTORY)) return std::nullopt;
  const MarkedFile file = marked_file(directory_fd, path);
  if (const int error = permission_error(file, path, flags)) return fail_with(error);
  if (file.mark == Mark::kDevice) return open_device(directory_fd, path, file.size, flags);
  if (file.mark == Mark::kAttribute) return open_attribute(AttributeId::from(file.size), flags);
  if (file.mark == Mark::kLog && is_for_writing(flags)) return open_text(Mark::kLogText, 0, flags);
  return std::nullopt;
}

void disguise(struct stat& status) {
  const Mark mark = mark_in(status.st_mode);
  if (mark == Mark::kAttribute) {
    status.st_mode = S_IFREG | (AttributeId::from(status.st_size).attribute().store ? 0644 : 0444);
    status.st_size = 4096;
  } else if (mark == Mark::kDevice || mark == Mark::kLog) {
    const bool closed = mark == Mark::kDevice && is_closed_to_user(status.st_size);
    status.st_mode = S_IFCHR | (closed ? 0660 : 0666);
    status.st_rdev = mark == Mark::kDevice ? status.st_size : makedev(1, 11);
    status.st_size = status.st_uid = status.st_gid = 0;
  }
}

AttributeId attribute_of(int fd) {
  std::array<char, 64> name{};
  const std::string link = fmt::format("/proc/self/fd/{}", fd);
  syscall(SYS_readlinkat, AT_FDCWD, link.c_str(), name.data(), name.size() - 1);
  return AttributeId::from(std::atoll(&name[std::strlen("/memfd:")]));
}

int refresh_text(int fd, AttributeId id) {
  if (id.attribute().source == Attribute::kLatch && marked_file(fd).size > 0) return 0;
  std::string text;
  const int error = show_attribute(this_node(), id, text);
  if (ftruncate(fd, 0) != 0 || pwrite(fd, text.data(), text.size(), 0) < 0) return errno;
  return error;
}

}  // namespace gpuqual::vnode
