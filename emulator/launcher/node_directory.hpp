// The temporary directory in which a node lives.
#pragma once

#include <string>

namespace gpuqual::vnode {

class NodeDirectory {
 public:
  // Makes a private directory, after removing those of nodes that were killed.
  NodeDirectory();
  ~NodeDirectory() { remove(); }
  NodeDirectory(const NodeDirectory&) = delete;
  NodeDirectory& operator=(const NodeDirectory&) = delete;

  const std::string& path() const { return path_; }
  void remove() const;

 private:
  std::string path_;
};

}  // namespace gpuqual::vnode
