// A command of `gpuqual`. Each is one file in runner/commands/, and one row of commands().
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuqual::cli {

// What followed the program's name.
using Words = std::vector<std::string>;

// None if there is no "--" among them.
std::optional<Words> words_after_dashes(const Words& words);

// Runs once the options are parsed. Returns the exit code, and throws on bad input.
using Action = std::function<int()>;

struct Command {
  const char* name;
  const char* purpose;
  std::vector<const char*> examples;
  // Adds the options to `command`.
  std::function<Action(CLI::App& command, const Words& words)> declare;
  bool takes_program = false;  // the words after "--" are not for the parser
  bool parses_itself = false;  // nor is any other, but for a lone --help
  bool hidden = false;         // from help, the man page and completion
};

// In the order of --help.
const std::vector<Command>& commands();

// By the command's name. They own what the options write to, so they must outlive the parsing.
using Actions = std::map<std::string, Action>;

// Makes each command a subcommand of `app`.
Actions declare_commands(CLI::App& app, const Words& words);

// Defined in runner/commands/.
extern const Command kRunCommand, kReproCommand, kWatchCommand, kFleetCommand, kListCommand,
    kLimitsCommand, kInfoCommand, kDiagnoseCommand, kBundleCommand, kReportCommand, kCompareCommand,
    kHistoryCommand, kBaselineCommand, kCtestCommand, kCtestRunCommand, kCtestRankCommand,
    kCtestRanCommand, kRestoreCommand, kAcknowledgeCommand, kVirtualCommand, kGenerateCommand;

using Text = const std::string&;

// `take` parses the value; an invalid_argument from it is reported under the option's name.
// `type` is a word such as FILE, or the choices as on|off.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& type,
                       const char* purpose, const std::function<void(Text)>& take);

}  // namespace gpuqual::cli
