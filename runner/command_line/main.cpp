// The command line of `gpuqual`.
#include <fmt/format.h>

#include <iostream>

#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "runner/command_line/command.hpp"
#include "runner/command_line/standard_streams.hpp"
#include "runner/command_line/unknown_words.hpp"
#include "runner/user_tests/test_starter.hpp"

namespace gpuqual::cli {
namespace {

constexpr const char* kHelpFooter = R"(Examples:
  gpuqual run                                # a quick check of this node
  gpuqual run --level standard --out results # qualify it, and keep the reports
  gpuqual run --virtual 2xmi210              # rehearse without a GPU
  gpuqual run --help                         # each command has options and examples

Exit codes: 0 pass, 1 fail, 2 bad arguments or input, 3 inconclusive.)";

int execute(const Words& words) {
  CLI::App app{"Validates the AMD GPUs of a node.", "gpuqual"};
  app.set_version_flag("--version", "gpuqual " GPUQUAL_VERSION);
  app.require_subcommand(0, 1);
  app.footer(kHelpFooter);
  const Actions actions = declare_commands(app, words);
  if (!words.empty()) require_known_command(words.front());
  const bool wants_help = words.size() == 2 && (words[1] == "--help" || words[1] == "-h");
  auto end = words.end();
  for (const Command& command : commands()) {
    if (words.empty() || words.front() != command.name) continue;
    if (command.parses_itself && !wants_help) return actions.at(command.name)();
    // The parser must not see the user's program: it would take "[a,b]" for a list.
    if (command.takes_program) end = std::ranges::find(words, "--");
  }
  try {
    app.parse(std::vector(std::make_reverse_iterator(end), words.rend()));
  } catch (const CLI::ExtrasError&) {
    app.exit(CLI::ExtrasError(describe_unexpected(app), CLI::ExitCodes::ExtrasError));
    return kExitBadInput;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace
}  // namespace gpuqual::cli

int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == gpuqual::kStartTestFlag)
    return gpuqual::become_test();
  gpuqual::guard_standard_streams();
  return gpuqual::exit_code_after_output(gpuqual::cli::execute({argv + 1, argv + argc}));
} catch (const std::exception& error) {
  std::cout.flush();
  fmt::print(stderr, "gpuqual: {}\n", gpuqual::printable(error.what()));
  return gpuqual::kExitBadInput;
}
