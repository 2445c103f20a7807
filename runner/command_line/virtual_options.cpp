#include "runner/command_line/virtual_options.hpp"

#include <filesystem>

namespace gpuqual::cli {

VirtualOptions::VirtualOptions(CLI::App& command, Words words) : words_(std::move(words)) {
  CLI::Option* node =
      add_value(command, "--virtual", "NODE", "Rehearse on a virtual node, such as 2xmi210",
                [this](Text text) { name_ = text; });
  for (const auto& [name, type, purpose] :
       {std::tuple{"--inject", "FAULT",
                   "A fault for it: NAME[:gpu=N,key=value]; see `gpuqual virtual --list-faults`"},
        {"--driver", "KEY=N", "An amdgpu parameter for it, such as noretry=0"},
        {"--partition", "spx|dpx|tpx|qpx|cpx", "How its MI300s are cut up"}}) {
    const auto pass_on = [this, name = name](Text text) {
      arguments_.insert(arguments_.end(), {name, text});
    };
    add_value(command, name, type, purpose, pass_on)->take_all()->needs(node);
  }
  command.add_flag(kEnteredFlag, entered_)->group("");
}

void VirtualOptions::enter_if_asked() const {
  if (name_ && !entered_) enter({*name_, arguments_});
}

void VirtualOptions::enter(const VirtualNode& node) const {
  std::vector<std::string> arguments = {node.name};
  arguments.insert(arguments.end(), node.arguments.begin(), node.arguments.end());
  arguments.insert(arguments.end(), {"--", std::filesystem::read_symlink("/proc/self/exe"),
                                     words_.front(), kEnteredFlag});
  arguments.insert(arguments.end(), words_.begin() + 1, words_.end());
  exec_virtual_node(arguments);
}

}  // namespace gpuqual::cli
