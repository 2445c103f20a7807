#include "core/node/numa.hpp"

#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/base/text.hpp"

namespace gpuqual {

cpu_set_t parse_cpu_list(const std::string& text) {
  cpu_set_t cpus{};
  for (const std::string& range : split(text, ", \n")) {
    const size_t dash = range.find('-');
    const auto first = parse_number(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_number(range.substr(dash + 1));
    if (!first || !last) continue;
    for (uint64_t cpu = *first; cpu <= *last && cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &cpus);
  }
  return cpus;
}

OnNumaNode::OnNumaNode(int node, const sysfs::Path& root) {
  if (node < 0) return;
  const auto cpus = read_text(root / fmt::format("sys/devices/system/node/node{}/cpulist", node));
  if (!cpus) return;
  move_to_cpus(parse_cpu_list(*cpus));
  prefer_memory(node);
}

OnNumaNode::~OnNumaNode() {
  if (policy_changed_) syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0UL);
  if (cpus_before_) sched_setaffinity(0, sizeof(cpu_set_t), &*cpus_before_);
}

void OnNumaNode::move_to_cpus(const cpu_set_t& of_node) {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t near{};
  CPU_AND(&near, &allowed, &of_node);
  if (CPU_COUNT(&near) > 0 && sched_setaffinity(0, sizeof near, &near) == 0) cpus_before_ = allowed;
}

void OnNumaNode::prefer_memory(int node) {
  int policy = MPOL_DEFAULT;
  if (syscall(SYS_get_mempolicy, &policy, nullptr, 0UL, nullptr, 0UL) == 0 &&
      policy != MPOL_DEFAULT) {
    obstacle_ = "the process has a memory policy of its own";
    return;
  }
  constexpr size_t kNodesInWord = 64;
  std::array<uint64_t, 16> nodes{};
  nodes.at(node / kNodesInWord) = uint64_t{1} << node % kNodesInWord;
  // The kernel reads one bit fewer than it is told.
  policy_changed_ = syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes.data(),
                            nodes.size() * kNodesInWord + 1) == 0;
  if (policy_changed_) return;
  if (errno == EINVAL) {
    obstacle_ = fmt::format("NUMA node {} has no memory that this process may use", node);
  } else if (!cpus_before_) {
    // Containers often forbid the call. Memory then comes from where the thread runs.
    obstacle_ = fmt::format("this process may use no CPU of NUMA node {}", node);
  }
}

}  // namespace gpuqual
