#include "runner/command_line/site_options.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/commands.hpp"

namespace gpuqual::cli {
namespace {

Action declare_info(CLI::App& command, const Words& words) {
  const auto json = std::make_shared<bool>();
  command.add_flag("--json", *json, "As JSON");
  add_config_option(command);
  return [&command, json, node = std::make_shared<VirtualOptions>(command, words)] {
    node->enter_if_asked();
    check_site_options(command);
    return info_command(*json);
  };
}

const Registration kInfo({.place = 40,
                          .name = "info",
                          .purpose = "Show the node as gpuqual sees it",
                          .examples = {"gpuqual info", "gpuqual info --json --virtual 4xmi250"},
                          .declare = declare_info});

}  // namespace
}  // namespace gpuqual::cli
