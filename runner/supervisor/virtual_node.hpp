// Entering a virtual node, and knowing that this process is in one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/run_options.hpp"

namespace gpuqual {

struct VirtualNode {
  std::string name;                    // 2xmi210
  std::vector<std::string> arguments;  // --inject and --driver options
};

// Also when a person put this process there with `gpuqual virtual`, so that no rehearsal can pass
// for a real run.
std::optional<VirtualNode> current_virtual_node();

// `arguments`, and after them the --virtual option that gives a node like the current one, if any.
std::vector<std::string> with_virtual_option(std::vector<std::string> arguments);

// The shell command for this run, on a node like the current one.
std::string command_here(const RunOptions& options);

// Replaces this process with gpuqual-vnode, given these arguments.
[[noreturn]] void exec_virtual_node(const std::vector<std::string>& arguments);

}  // namespace gpuqual
