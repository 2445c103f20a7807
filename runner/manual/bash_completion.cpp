#include <fmt/format.h>

#include "core/base/text.hpp"
#include "runner/manual/manual.hpp"

namespace gpuqual::manual {
namespace {

// The script does not need the bash-completion package.
constexpr const char* kBashScript = R"sh(# shellcheck shell=bash
# Completion of gpuqual for bash, from `gpuqual generate bash`.

_gpuqual_offer() {{
  mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}}

_gpuqual_paths() {{
  compopt -o filenames 2>/dev/null
  _gpuqual_offer "$1"
}}

_gpuqual_nodes() {{
  local count=
  [[ $current =~ ^[0-9]+x ]] && count=${{BASH_REMATCH[0]}} current=${{current#*x}}
  _gpuqual_offer -P "$count" -W "$1"
}}

_gpuqual() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  COMPREPLY=()
  # Readline splits --option=value in three.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    _gpuqual_offer -W '{commands} --help --version'
  elif [[ " ${{COMP_WORDS[*]:1:COMP_CWORD-1}} " == *" -- "* ]]; then
    compopt -o default 2>/dev/null
  else
    case "${{COMP_WORDS[1]}} $previous $current" in
{cases}    esac
  fi
  return 0
}}

complete -F _gpuqual gpuqual
)sh";

std::string bash_action(const Offer& offer) {
  if (offer.kind == Offer::Kind::kFiles) return "_gpuqual_paths -f";
  if (offer.kind == Offer::Kind::kFolders) return "_gpuqual_paths -d";
  const char* function = offer.kind == Offer::Kind::kNodes ? "_gpuqual_nodes" : "_gpuqual_offer -W";
  return fmt::format("{} {}", function, shell_command({join(offer.words, " ")}));
}

std::string bash_cases(const Command& command) {
  std::string text;
  const auto add_case = [&](const std::string& pattern, const Offer& offer) {
    text += fmt::format("      '{} {}*) {} ;;\n", command.name, pattern, bash_action(offer));
  };
  Offer names;
  const Option* positional = nullptr;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      positional = &option;
      continue;
    }
    names.words.push_back(option.name);
    if (!option.value.empty()) add_case(option.name + " '", offer_for(option));
  }
  if (positional != nullptr) add_case("'*' -'", names);
  add_case("'", positional != nullptr ? offer_for(*positional) : names);
  return text;
}

}  // namespace

std::string bash_completion(const Outline& outline) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : outline) {
    names.push_back(command.name);
    cases += bash_cases(command);
  }
  return fmt::format(kBashScript, fmt::arg("commands", join(names, " ")), fmt::arg("cases", cases));
}

}  // namespace gpuqual::manual
