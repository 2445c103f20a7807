// Where the node's files lie, and what opening its marked files does.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <optional>
#include <string>

#include "emulator/node/node.hpp"
#include "emulator/sysfs/attributes.hpp"
#include "emulator/sysfs/marks.hpp"

namespace gpuqual::vnode {

// Whether the host's symbolic links are followed, which takes three system calls.
enum class Links : bool { kIgnored, kFollowed };

// The absolute form of a path that leads to a file of the node; none for the host's. A relative
// path starts from `directory_fd`. It does not change errno.
std::optional<std::string> path_on_node(int directory_fd, const char* path, Links links);

const std::string& node_directory();
const Node& this_node();

// None for the node of a partition that the present mode does not have.
std::optional<int> gpu_behind(dev_t drm_node);

// A path that a program gave, moved into the node's directory if it is the node's.
class NodePath {
 public:
  explicit NodePath(const char* path, int directory_fd = AT_FDCWD, Links links = Links::kIgnored);

  operator const char*() const { return is_moved() ? moved_.c_str() : given_; }
  bool is_moved() const { return !moved_.empty(); }
  // A relative path may start from a directory of the node.
  bool may_be_marked() const { return is_moved() || (given_ && given_[0] != '/'); }

 private:
  const char* given_;
  std::string moved_;
};

struct MarkedFile {
  Mark mark = Mark::kNone;
  int64_t size = 0;
};

// Neither changes errno.
MarkedFile marked_file(int fd);
MarkedFile marked_file(int directory_fd, const NodePath& path);

// A descriptor, or -1 with errno set, if the open needs more than the file that lies there.
std::optional<int> open_special(int directory_fd, const NodePath& path, int flags);

// 0, or the errno that opening with these `flags` meets for lack of permission.
int permission_error(MarkedFile file, const NodePath& path, int flags);

// Makes the status of a marked file that of the device or attribute that it stands for.
void disguise(struct stat& status);

// The attribute that a descriptor marked kShownText or kStoredText is open on.
AttributeId attribute_of(int fd);

// Puts the attribute's present text into such a descriptor. Returns 0 or an errno.
int refresh_text(int fd, AttributeId id);

}  // namespace gpuqual::vnode
