// `run --resume DIR`. It starts gpuqual again with the arguments that the run was given, so every
// option of a run, present or future, is resumed by the code that parsed it the first time.
#pragma once

#include <filesystem>
#include <optional>

#include "core/judge/site/site.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {

// The parser writes into this object, which must not move until then.
class ResumeOption {
 public:
  ResumeOption(CLI::App& command, Words words);

  // Returns only if --resume was not given.
  void start_again_if_asked() const;

  // Completes `options` and reads the site's files. A resumed run has those that it began with.
  Site prepare(RunOptions& options) const;

 private:
  const CLI::App& command_;
  Words words_;
  std::optional<std::filesystem::path> asked_;
  std::optional<std::filesystem::path> going_on_;  // in the second start
};

}  // namespace gpuqual::cli
