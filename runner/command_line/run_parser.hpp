// The options of a run, for the commands that take them or pass them on.
#pragma once

#include "core/judge/site/site.hpp"
#include "core/model/option_table.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {

void add_run_option(CLI::App& command, const RunOption& option, RunOptions& run);
// All of the table. `words` are recorded as the run's command.
void add_run_options(CLI::App& command, Words words, RunOptions& run);

// Reads the site's files, and completes `run` from them and from the node. Call it once the command
// is on its node: entering a virtual one starts the command again, and a pipe can be read only
// once.
Site read_site(RunOptions& run, Site fallback = {});
// For a command that selects no checks: the same, and the names in the files are checked.
Site read_and_check_site(RunOptions run);

// The options after "--" that a command passes on to `gpuqual run`.
struct PassedOptions {
  RunOptions run;
  std::vector<std::pair<std::string, std::string>> given;  // each name, with its value
};

// As `run` does, so that a mistake shows once, and not in every test or on every node.
PassedOptions parse_passed_options(const Words& options);

}  // namespace gpuqual::cli
