// --config, and the options that depend on it. They are read once the command is on its node:
// entering a virtual one starts the command again, and a pipe can be read only once.
#pragma once

#include "runner/command_line/command.hpp"
#include "runner/supervisor/options.hpp"

namespace gpuqual::cli {

void add_config_option(CLI::App& command);
// With --baseline and --expect.
void add_site_options(CLI::App& command);

// Puts the site's files in force, and completes `run` from them and from the node.
void read_site_options(const CLI::App& command, RunOptions& run);

// For a command that selects no checks: the same, and the names in the files are checked.
void check_site_options(const CLI::App& command);

}  // namespace gpuqual::cli
