#include "runner/repro/request.hpp"

#include <fmt/core.h>

#include "core/judge/run.hpp"
#include "core/model/option_table.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual::repro {

void HuntRequest::validate() const {
  for (const std::string& name : given) {
    const RunOption* option = find_run_option(name);
    // Besides --from, the table lacks only those of a virtual node.
    if (option == nullptr ? name != "--from" : (option->uses & kInReproOfCommand) != 0) continue;
    if (option != nullptr && (option->uses & kInReproOfChecks) == 0) {
      throw std::invalid_argument(
          fmt::format("{} is for `gpuqual run`: repro gives no verdict on the node", name));
    }
    if (!command.empty()) {
      throw std::invalid_argument(
          fmt::format("{} is about gpuqual's checks, so it cannot go with a command", name));
    }
  }
}

std::optional<VirtualNode> recorded_virtual_node(const std::filesystem::path& folder) {
  const RunStarted start = read_run(folder).start;
  if (!start.virtual_node) return std::nullopt;
  // These words go to a program that runs whatever follows a "--".
  NodeName::parse(*start.virtual_node, built_in_profiles());
  const std::vector<std::string>& words = start.virtual_arguments;
  for (size_t i = 0; i < words.size(); i += 2) {
    if ((words[i] != "--inject" && words[i] != "--driver") || i + 1 == words.size() ||
        words[i + 1].starts_with('-')) {
      throw std::invalid_argument(
          fmt::format("{} records '{}', which no virtual node takes", folder.string(), words[i]));
    }
  }
  return VirtualNode{*start.virtual_node, words};
}

}  // namespace gpuqual::repro
