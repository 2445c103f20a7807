// The shell command that runs a trial by hand.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/model/option_table.hpp"
#include "runner/repro/attempt.hpp"

namespace gpuqual::repro {
namespace {

std::string with_environment(const Environment& environment,
                             const std::vector<std::string>& command) {
  std::vector<std::string> words;
  if (!environment.empty()) words.emplace_back("env");
  for (const auto& [name, value] : environment) {
    if (!value) words.insert(words.end(), {"-u", name});
  }
  for (const auto& [name, value] : environment) {
    if (value) words.push_back(name + "=" + *value);
  }
  words.insert(words.end(), command.begin(), command.end());
  return shell_command(words);
}

}  // namespace

std::string reproducing_command(const Conditions& conditions, const Hunt& hunt) {
  const HuntRequest& request = hunt.request;
  if (!conditions.check.empty()) {
    std::vector<std::string> words = run_arguments(options_for(conditions, request.run));
    words.insert(words.begin(), "gpuqual");
    return with_environment(runtime_settings(conditions), with_virtual_option(words));
  }
  std::string line = with_environment(command_environment(conditions, hunt), request.command);
  if (conditions.idle > 0s) line = fmt::format("sleep {} && {}", conditions.idle.count(), line);
  const std::optional<VirtualNode> node = current_virtual_node();
  if (!node) return line;
  std::vector<std::string> words = {"gpuqual", "virtual", node->name};
  words.insert(words.end(), node->arguments.begin(), node->arguments.end());
  words.insert(words.end(), {"--", "sh", "-c", line});
  return shell_command(words);
}

}  // namespace gpuqual::repro
