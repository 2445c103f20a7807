#include "runner/command_line/command.hpp"
#include "runner/list_command.hpp"
#include "runner/supervisor/options.hpp"

namespace gpuqual::cli {
namespace {

Action declare_list(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<ListRequest>();
  add_value(command, "--level", "LEVEL", "Only those that a run at this level has",
            [request](Text text) { request->level = parse_level(text); });
  add_value(command, "--filter", "GLOBS", "Only these checks, such as 'Copy.*,Bandwidth.*,-*.Dot'",
            [request](Text text) { request->filter = text; });
  command.add_flag("--json", request->json, "As JSON");
  return [request] { return list_command(*request); };
}

const Registration kList({.place = 30,
                          .name = "list",
                          .purpose = "List the checks, with their levels and expected times",
                          .examples = {"gpuqual list", "gpuqual list --level quick --json",
                                       "gpuqual list --filter Wake,Clocks"},
                          .declare = declare_list});

}  // namespace
}  // namespace gpuqual::cli
