// `generate`: the man page and the completions, from what the commands declare.
#include <fmt/format.h>

#include "core/base/spelling.hpp"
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
  if (const std::string type = option.get_type_name(); type.find('|') != std::string::npos)
    outline.choices = split(type, "|");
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
  add_value(command, "KIND", "man|bash|zsh", "The man page, or the shell", [writer](Text text) {
    constexpr std::array<Writer, 3> kWriters = {manual::man_page, manual::bash_completion,
                                                manual::zsh_completion};
    *writer = kWriters.at(index_of_name("kind", text, {"man", "bash", "zsh"}));
  })->required();
  return [writer] {
    fmt::print("{}", (*writer)(outline_of_program()));
    return 0;
  };
}

}  // namespace

const Command kGenerateCommand{
    .name = "generate",
    .purpose = "Print the man page, or a shell's completion",
    .examples = {"source <(gpuqual generate bash)", "gpuqual generate man | man -l -"},
    .declare = declare_generate};

}  // namespace gpuqual::cli
