#include "runner/repro/request.hpp"

#include <fmt/core.h>

#include "core/judge/run.hpp"

namespace gpuqual::repro {

void Request::validate() const {
  static const std::set<std::string> kForAnySubject = {
      "--duration", "--gpus",   "--xnack",  "--timeout", "--idle",     "--out",
      "--virtual",  "--inject", "--driver", "--hold",    "--partition"};
  static const std::set<std::string> kForChecks = {"--from",
                                                   "--filter",
                                                   "--level",
                                                   "--seed",
                                                   "--strict",
                                                   "--config",
                                                   "--baseline",
                                                   "--burn",
                                                   "--allow-power-control",
                                                   "--allow-oversubscription"};
  for (const std::string& name : given) {
    if (kForAnySubject.contains(name)) continue;
    if (!kForChecks.contains(name)) {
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
  NodeName::parse(*start.virtual_node);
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
