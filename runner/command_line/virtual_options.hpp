// --virtual and the options that describe its node.
#pragma once

#include "runner/command_line/command.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::cli {

// Marks the second start of a command, inside its node.
constexpr const char* kEnteredFlag = "--inside-virtual-node";

// The parser writes into this object, which must not move until then.
class VirtualOptions {
 public:
  VirtualOptions(CLI::App& command, Words words);

  // Returns only if no node was asked for, or this process is in it.
  void enter_if_asked() const;
  // The same command starts again inside the node, so that all its processes share one.
  [[noreturn]] void enter(const VirtualNode& node) const;

 private:
  Words words_;
  std::optional<std::string> name_;
  std::vector<std::string> arguments_;
  bool entered_ = false;
};

}  // namespace gpuqual::cli
