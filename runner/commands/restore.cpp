// `gpuqual restore`: puts back the power settings that a killed run left.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/node/power/state_folder.hpp"
#include "runner/command_line/command.hpp"
#include "runner/supervisor/power_restore.hpp"

namespace gpuqual::cli {
namespace {

int restore_power() {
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

Action declare_restore(CLI::App& /*command*/, const Words& /*words*/) { return restore_power; }

}  // namespace

const Command kRestoreCommand{.name = "restore",
                              .purpose = "Undo the power settings that a killed run left",
                              .examples = {"sudo gpuqual restore"},
                              .declare = declare_restore};

}  // namespace gpuqual::cli
