#include "runner/command_line/unknown_words.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {

void require_known_command(const std::string& first_word) {
  if (first_word.starts_with('-')) return;
  Words shown;
  for (const Command& command : commands()) {
    if (first_word == command.name) return;
    if (!command.hidden) shown.emplace_back(command.name);
  }
  throw std::invalid_argument(unknown_name("command", first_word, shown));
}

// CLI11's own message has them backwards.
std::string describe_unexpected(const CLI::App& parser) {
  const Words words = parser.remaining(/*recurse=*/true);
  std::string text = (words.size() > 1 ? "The following arguments were not expected: "
                                       : "The following argument was not expected: ") +
                     shell_command(words);
  const auto dashes = std::ranges::find(words, "--");
  const auto option =
      std::find_if(words.begin(), dashes, [](Text word) { return word.starts_with("--"); });
  if (option != dashes) {
    const CLI::App& command =
        parser.get_subcommands().empty() ? parser : *parser.get_subcommands().front();
    Words known;
    for (const CLI::Option* each : command.get_options()) {
      if (each->get_group().empty()) continue;
      for (Text name : each->get_lnames()) known.push_back("--" + name);
    }
    text += '\n' + unknown_name("option", option->substr(0, option->find('=')), known);
  }
  return printable(text);
}

}  // namespace gpuqual::cli
