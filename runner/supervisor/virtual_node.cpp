#include "runner/supervisor/virtual_node.hpp"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "core/base/child.hpp"
#include "core/base/text.hpp"
#include "core/model/option_table.hpp"

namespace gpuqual {

std::optional<VirtualNode> current_virtual_node() {
  const char* name = getenv("GPUQUAL_VIRTUAL_NODE");
  if (name == nullptr) return std::nullopt;
  const char* arguments = getenv("GPUQUAL_VIRTUAL_ARGS");
  return VirtualNode{name, split(arguments != nullptr ? arguments : "", "\n")};
}

std::vector<std::string> with_virtual_option(std::vector<std::string> arguments) {
  if (const auto node = current_virtual_node()) {
    std::vector<std::string> words = {"--virtual", node->name};
    words.insert(words.end(), node->arguments.begin(), node->arguments.end());
    arguments.insert(std::ranges::find(arguments, "--"), words.begin(), words.end());
  }
  return arguments;
}

std::string command_here(const RunOptions& options) {
  return "gpuqual " + shell_command(with_virtual_option(run_arguments(options)));
}

void exec_virtual_node(const std::vector<std::string>& arguments) {
  // For a gpuqual-suites that is run there by hand.
  setenv("GPUQUAL_BUDGET", "small", /*overwrite=*/0);
  std::vector<std::string> command = {gpuqual_program("gpuqual-vnode")};
  if (!std::filesystem::exists(command[0])) {
    throw std::invalid_argument("this gpuqual was built without the virtual node: there is no " +
                                command[0]);
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  execv(command[0].c_str(), c_strings(command).data());
  throw std::system_error(errno, std::generic_category(),
                          "cannot start the virtual node, " + command[0]);
}

}  // namespace gpuqual
