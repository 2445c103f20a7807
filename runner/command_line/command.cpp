#include "runner/command_line/command.hpp"

#include <algorithm>

namespace gpuqual::cli {

std::optional<Words> words_after_dashes(const Words& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return std::nullopt;
  return Words(dashes + 1, words.end());
}

const std::vector<Command>& commands() {
  static const std::vector<Command> kAll = {
      kRunCommand,       kReproCommand,    kWatchCommand,    kFleetCommand,       kListCommand,
      kLimitsCommand,    kInfoCommand,     kDiagnoseCommand, kBundleCommand,      kReportCommand,
      kCompareCommand,   kHistoryCommand,  kBaselineCommand, kCtestCommand,       kCtestRunCommand,
      kCtestRankCommand, kCtestRanCommand, kRestoreCommand,  kAcknowledgeCommand, kVirtualCommand,
      kGenerateCommand};
  return kAll;
}

Actions declare_commands(CLI::App& app, const Words& words) {
  Actions actions;
  for (const Command& command : commands()) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.purpose);
    if (command.hidden) subcommand->group("");
    std::string examples = "Examples:";
    for (const char* example : command.examples) examples += std::string("\n  ") + example;
    subcommand->footer(examples);
    actions[command.name] = command.declare(*subcommand, words);
  }
  return actions;
}

CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& type,
                       const char* purpose, const std::function<void(Text)>& take) {
  const auto take_all = [=](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return command.add_option(name, take_all, purpose)->type_name(type);
}

}  // namespace gpuqual::cli
