// `virtual`. gpuqual-vnode parses its words; what is declared here serves help and completion.
#include "runner/command_line/virtual_options.hpp"

namespace gpuqual::cli {
namespace {

Action declare_virtual(CLI::App& command, const Words& words) {
  command.add_option("NODE")->description("[Nx]SKU, such as 4xmi250");
  const auto node = std::make_shared<VirtualOptions>(command, words);
  command.remove_option(command.get_option("--virtual"));
  command.add_flag("--list-faults")->description("List the faults and their keys");
  return [node, words]() -> int { exec_virtual_node({words.begin() + 1, words.end()}); };
}

}  // namespace

const Command kVirtualCommand{
    .name = "virtual",
    .purpose = "Run any ROCm program on a virtual node: NODE -- COMMAND...",
    .examples = {"gpuqual virtual 2xmi210 -- rocminfo",
                 "gpuqual virtual mi210 --inject kernel-hang -- ./train.sh",
                 "gpuqual virtual --list-faults"},
    .declare = declare_virtual,
    .parses_itself = true};

}  // namespace gpuqual::cli
