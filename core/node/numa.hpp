// Working from one NUMA node, within what the process is allowed.
#pragma once

#include <sched.h>

#include "core/node/sysfs.hpp"

namespace gpuqual {

// "0-3,8". Pieces that make no sense are left out.
cpu_set_t parse_cpu_list(const std::string& text);

// While it lives, this thread runs on those of the node's CPUs that it was allowed before, and its
// new memory comes from the node. A memory policy that the user has set stays in force.
class OnNumaNode {
 public:
  // A negative `node`, as on a host without NUMA, changes nothing.
  explicit OnNumaNode(int node, const sysfs::Path& root = "/");
  ~OnNumaNode();
  OnNumaNode(const OnNumaNode&) = delete;
  OnNumaNode& operator=(const OnNumaNode&) = delete;

  // Why memory may come from another node, if it may.
  const std::optional<std::string>& obstacle() const { return obstacle_; }

 private:
  void move_to_cpus(const cpu_set_t& of_node);
  void prefer_memory(int node);

  std::optional<cpu_set_t> cpus_before_;  // none if the thread was not moved
  bool policy_changed_ = false;
  std::optional<std::string> obstacle_;
};

}  // namespace gpuqual
