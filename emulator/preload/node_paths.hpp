// Which paths belong to the node, however they are spelt.
#pragma once

#include <optional>
#include <string>

namespace gpuqual::vnode {

/// Whether the host's symbolic links are followed, which takes three system calls.
enum class Links : bool { kIgnored, kFollowed };

/// The absolute form of a path that leads to a file of the node; none for the host's. A relative
/// path starts from `directory_fd`. It does not change errno.
std::optional<std::string> path_on_node(int directory_fd, const char* path, Links links);

}  // namespace gpuqual::vnode
