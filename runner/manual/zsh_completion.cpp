#include <fmt/format.h>

#include "core/base/text.hpp"
#include "runner/manual/manual.hpp"

namespace gpuqual::manual {
namespace {

constexpr const char* kZshScript = R"sh(#compdef gpuqual
# Completion of gpuqual for zsh, from `gpuqual generate zsh`.

_gpuqual() {{
  if ((CURRENT == 2)); then
    local -a subcommands=(
{commands}    )
    _describe command subcommands || compadd -- --help --version
    return
  fi
  local dashes=${{words[(i)--]}}
  if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{cases}  esac
}}

if [[ $funcstack[1] == _gpuqual ]]; then _gpuqual "$@"; else compdef _gpuqual gpuqual; fi
)sh";

std::string zsh_escaped(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\[]:").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_action(const Offer& offer) {
  if (offer.kind == Offer::Kind::kFiles) return "_files";
  if (offer.kind == Offer::Kind::kFolders) return "_files -/";
  const std::string words = join(offer.words, " ");
  if (offer.kind == Offer::Kind::kNodes) return "{compset -P \"<->x\"; compadd " + words + "}";
  return words.empty() ? " " : "(" + words + ")";
}

// In the notation of _arguments.
std::string zsh_specification(const Option& option) {
  std::string text = option.repeats ? "*" : "";
  if (!option.is_positional()) {
    text += fmt::format("{}{}[{}]", option.name, option.value.empty() ? "" : "=",
                        zsh_escaped(option.purpose));
  }
  if (option.value.empty()) return text;
  return text + fmt::format(":{}:{}", zsh_escaped(option.value), zsh_action(offer_for(option)));
}

}  // namespace

std::string zsh_completion(const Outline& outline) {
  std::string commands;
  std::string cases;
  for (const Command& command : outline) {
    commands += fmt::format("      {}\n", shell_command({command.name + ":" + command.purpose}));
    cases += fmt::format("    {}) _arguments", command.name);
    for (const Option& option : command.options) {
      cases += " \\\n      " + shell_command({zsh_specification(option)});
    }
    cases += " ;;\n";
  }
  return fmt::format(kZshScript, fmt::arg("commands", commands), fmt::arg("cases", cases));
}

}  // namespace gpuqual::manual
