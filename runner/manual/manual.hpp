// The man page and the shells' completions. Each is a function of the command line's outline.
#pragma once

#include <string>
#include <vector>

namespace gpuqual::manual {

struct Option {
  std::string name;   // --out, or DIR for a positional argument
  std::string value;  // DIR; empty for a flag
  std::string purpose;
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;

  bool is_positional() const { return !name.starts_with('-'); }
};

struct Command {
  std::string name;
  std::string purpose;
  std::vector<std::string> examples;
  std::vector<Option> options;
};

using Outline = std::vector<Command>;

std::string man_page(const Outline& outline);
std::string bash_completion(const Outline& outline);
std::string zsh_completion(const Outline& outline);

// What a shell offers for an option's value.
struct Offer {
  enum class Kind { kWords, kNodes, kFiles, kFolders };
  Kind kind = Kind::kWords;
  std::vector<std::string> words;  // with kNodes, each may follow a count such as 4x
};

// Its choices, or else what the name of its value stands for.
Offer offer_for(const Option& option);

}  // namespace gpuqual::manual
