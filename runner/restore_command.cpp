// `gpuqual restore`: puts back the power settings that a killed run left.
#include <fmt/core.h>

#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/node/power/state_folder.hpp"
#include "monitor/client/recovery.hpp"
#include "runner/commands.hpp"

namespace gpuqual {

int restore_command() {
  const std::filesystem::path folder = state_folder();
  // Unlike a run, this command must not take a folder that it cannot read for an empty one.
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot read " + folder.string());
  }
  const std::vector<Recovery> recoveries = recover_packages(recorded_packages(folder));
  if (recoveries.empty()) fmt::print("Nothing to restore.\n");
  Verdict verdict = Verdict::kPass;
  for (const Recovery& recovery : recoveries) {
    const bool failed = recovery.outcome == Recovered::kFailed;
    fmt::print(failed ? stderr : stdout, "{}: {}\n", recovery.pci, printable(recovery.message));
    if (failed) verdict = Verdict::kFail;
  }
  return exit_code(verdict);
}

}  // namespace gpuqual
