#include "core/node/device_access.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// With the number, which is all that a container shares with its host.
std::string name_of_user(uid_t id) {
  const passwd* entry = getpwuid(id);
  return entry != nullptr ? fmt::format("{} ({})", entry->pw_name, id) : std::to_string(id);
}

std::string name_of_group(gid_t id) {
  const group* entry = getgrgid(id);
  return entry != nullptr ? fmt::format("{} ({})", entry->gr_name, id) : std::to_string(id);
}

std::string own_groups() {
  std::vector<gid_t> ids(std::max(getgroups(0, nullptr), 0));
  ids.resize(std::max(getgroups(static_cast<int>(ids.size()), ids.data()), 0));
  ids.push_back(getgid());
  return join(texts_of(std::set(ids.begin(), ids.end()), name_of_group));
}

}  // namespace

std::optional<AccessProblem> why_no_access(const std::string& device, const sysfs::Path& root) {
  const sysfs::Path path = root / device.substr(1);
  if (access(path.c_str(), R_OK | W_OK) == 0) return std::nullopt;
  const int error = errno;
  if (error == ENOENT) {
    return AccessProblem{true, device + " does not exist; a container needs it passed in"};
  }
  std::string message = fmt::format("no permission on {} ({})", device, std::strerror(error));
  if (error == EPERM) return AccessProblem{true, message + ": a device cgroup denies it"};
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    message +=
        fmt::format(": it has mode {:03o} and group {}, and belongs to {}", status.st_mode & 0777,
                    name_of_group(status.st_gid), name_of_user(status.st_uid));
  }
  return AccessProblem{false, fmt::format("{}; this process is {}'s, with the groups {}", message,
                                          name_of_user(getuid()), own_groups())};
}

}  // namespace gpuqual
