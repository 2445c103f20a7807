// The options after "--" that a command passes on to `gpuqual run`.
#pragma once

#include "runner/command_line/command.hpp"

namespace gpuqual::cli {

// Parsed as `run` does, so that a mistake shows once, and not in every test or on every node.
class PassedOptions {
 public:
  // Throws std::invalid_argument.
  explicit PassedOptions(const Words& options);

  const CLI::App& parsed() const { return parser_; }

 private:
  CLI::App parser_;
  Action owner_of_the_values_;
};

}  // namespace gpuqual::cli
