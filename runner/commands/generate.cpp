// `generate`: the man page and the completions, from what the commands declare.
#include <fmt/core.h>

#include "core/base/text.hpp"
#include "runner/command_line/command.hpp"
#include "runner/manual/manual.hpp"

namespace gpuqual::cli {
namespace {

manual::Option outline_of(const CLI::Option& option) {
  manual::Option outline{
      .name = option.get_name(),
      .purpose = option.get_description(),
      .required = option.get_required(),
      .repeats = option.get_expected_max() > 1 ||
                 option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll};
  if (option.get_positional()) {
    outline.value = outline.name;
  } else if (option.get_items_expected_max() > 0) {
    // Validators add themselves to the type's name.
    const std::string type = option.get_type_name();
    outline.value = type.empty() ? "VALUE" : type.substr(0, type.find(':'));
  }
  return outline;
}

manual::Outline outline_of_program() {
  CLI::App app;
  const Actions unused = declare_commands(app, {});
  manual::Outline outline;
  for (const Command& command : commands()) {
    if (command.hidden) continue;
    outline.push_back({.name = command.name,
                       .purpose = command.purpose,
                       .examples = {command.examples.begin(), command.examples.end()}});
    for (const CLI::Option* option : app.get_subcommand(command.name)->get_options()) {
      if (!option->get_group().empty()) outline.back().options.push_back(outline_of(*option));
    }
  }
  return outline;
}

Action declare_generate(CLI::App& command, const Words& /*words*/) {
  using Writer = std::string (*)(const manual::Outline&);
  const auto writer = std::make_shared<Writer>();
  add_value(command, "KIND", "TEXT", "man, bash or zsh", [writer](Text text) {
    const std::map<std::string, Writer> writers = {{"man", manual::man_page},
                                                   {"bash", manual::bash_completion},
                                                   {"zsh", manual::zsh_completion}};
    if (!writers.contains(lower_case(text))) {
      throw std::invalid_argument(fmt::format("unknown '{}'; choose from man, bash, zsh", text));
    }
    *writer = writers.at(lower_case(text));
  })->required();
  return [writer] {
    fmt::print("{}", (*writer)(outline_of_program()));
    return 0;
  };
}

const Registration kGenerate({.place = 120,
                              .name = "generate",
                              .purpose = "Print the man page, or a shell's completion",
                              .examples = {"source <(gpuqual generate bash)",
                                           "gpuqual generate man | man -l -"},
                              .declare = declare_generate});

}  // namespace
}  // namespace gpuqual::cli
