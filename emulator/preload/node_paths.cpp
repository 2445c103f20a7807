// The table of the node's paths, and the ways that lead to them.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

#include "emulator/preload/node_files.hpp"

namespace gpuqual::vnode {
namespace {

// These paths and all below them are the node's. A final '*' stands for any ending.
constexpr std::string_view kNodePaths[] = {
    "/dev/kfd",
    "/dev/dri",
    "/dev/kmsg",
    "/proc/bus/pci",
    "/proc/cmdline",
    "/proc/modules",
    "/proc/sys/kernel/numa_balancing",
    "/sys/bus/pci",
    "/sys/class/drm",
    "/sys/class/hwmon",
    "/sys/class/iommu",
    "/sys/class/kfd",
    "/sys/dev/char/226:*",
    "/sys/devices/pci*",
    "/sys/devices/platform/amdgpu_xcp*",
    "/sys/devices/virtual/kfd",
    "/sys/kernel/debug/dri",
    "/sys/kernel/iommu_groups",
    "/sys/module/amdgpu",
};

bool belongs_to_node(std::string_view plain_path) {
  return std::ranges::any_of(kNodePaths, [&](std::string_view pattern) {
    const std::string_view stem = pattern.substr(0, pattern.find('*'));
    return plain_path.starts_with(stem) &&
           (stem != pattern || plain_path == stem || plain_path[stem.size()] == '/');
  });
}

// No way into the node can do without the last name of one of its paths.
bool has_a_node_name(std::string_view path) {
  return std::ranges::any_of(kNodePaths, [&](std::string_view pattern) {
    const std::string_view name = pattern.substr(pattern.rfind('/') + 1);
    return path.find(name.substr(0, name.find('*'))) != std::string_view::npos;
  });
}

// On the stack, since an allocator may open files while it starts.
using PathBuffer = std::array<char, PATH_MAX>;

std::string_view place_of(int fd, PathBuffer& buffer) {
  std::array<char, 32> link{"/proc/self/cwd"};
  if (fd != AT_FDCWD) std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", fd);
  const long length = syscall(SYS_readlinkat, AT_FDCWD, link.data(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<size_t>(std::max(length, 0L))};
}

// Goes name by name. What follows the way in is left to the links within the node.
std::optional<std::string> by_names(int directory_fd, std::string_view path) {
  if (!has_a_node_name(path)) return std::nullopt;
  PathBuffer buffer;
  std::string walked(path.starts_with('/') ? "/" : place_of(directory_fd, buffer));
  if (!walked.starts_with('/')) return std::nullopt;
  if (walked == "/") walked.clear();
  for (size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
    end = std::min(path.find('/', begin), path.size());
    const std::string_view name = path.substr(begin, end - begin);
    if (name == "..") {
      walked.erase(std::min(walked.rfind('/'), walked.size()));
    } else if (!name.empty() && name != ".") {
      walked.append("/").append(name);
      if (belongs_to_node(walked)) return walked.append(path.substr(end));
    }
  }
  return std::nullopt;
}

// O_PATH finds a device without opening it.
std::optional<std::string> by_links(int directory_fd, const char* path) {
  const auto fd = static_cast<int>(syscall(SYS_openat, directory_fd, path, O_PATH | O_CLOEXEC));
  if (fd < 0) return std::nullopt;
  PathBuffer buffer;
  const std::string_view place = place_of(fd, buffer);
  close(fd);
  // The host's disks and network cards are reached through links into its PCI tree.
  if (!belongs_to_node(place) || place.starts_with("/sys/devices/pci")) return std::nullopt;
  return std::string(place);
}

}  // namespace

std::optional<std::string> path_on_node(int directory_fd, const char* path, Links links) {
  const int saved = errno;
  std::optional<std::string> found = by_names(directory_fd, path);
  if (!found && links == Links::kFollowed) found = by_links(directory_fd, path);
  errno = saved;
  return found;
}

}  // namespace gpuqual::vnode
