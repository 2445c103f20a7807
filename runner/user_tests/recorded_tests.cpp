#include "runner/user_tests/recorded_tests.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {
namespace {

// A copy has another inode, which whoever sends a folder cannot choose. None for another user's.
std::optional<uint64_t> own_journal_inode(const std::filesystem::path& folder) {
  struct stat status {};
  if (lstat((folder / kJournalName).c_str(), &status) != 0 || status.st_uid != geteuid())
    return std::nullopt;
  return status.st_ino;
}

std::string repro_by_hand(const TestSources& sources, const std::filesystem::path& from) {
  std::vector<std::string> words = {"gpuqual", "repro"};
  if (sources.command.empty()) words.insert(words.end(), {"--from", from.string()});
  for (const std::string& suite : sources.suites) words.insert(words.end(), {"--suite", suite});
  for (const std::string& build : sources.ctest_folders)
    words.insert(words.end(), {"--ctest", build});
  if (sources.command.empty()) return shell_command(words);
  return "gpuqual repro -- " + shell_command(sources.command);
}

}  // namespace

std::optional<RecordedTests> record_tests(const RunOptions& options,
                                          const std::filesystem::path& folder) {
  if (options.tests.empty()) return std::nullopt;
  std::error_code deleted;
  return RecordedTests{options.tests, std::filesystem::current_path(deleted).string(),
                       options.timeout.count(), own_journal_inode(folder)};
}

void adopt_switch(const Case& failure, RunOptions& options) {
  if (!options.checks.allow_power_control) {
    throw std::invalid_argument(
        fmt::format("{} failed while {}, so repeating it needs --allow-power-control",
                    failure.check, describe(failure.condition)));
  }
  const Switch setting = failure.condition.value().switched.value();
  if (std::ranges::count(options.switches, setting) == 0) options.switches.push_back(setting);
}

void adopt_recorded_tests(const RunStarted& start, std::filesystem::path& from,
                          RunOptions& options) {
  if (!start.tests) return;
  const RecordedTests& recorded = *start.tests;
  if (options.timeout == RunOptions::kDefaultTimeout && recorded.timeout_seconds >= 1)
    options.timeout = Seconds(recorded.timeout_seconds);
  if (options.tests.all_gpus.empty()) options.tests.all_gpus = recorded.sources.all_gpus;
  if (!options.tests.empty()) return;

  if (!recorded.journal_inode || recorded.journal_inode != own_journal_inode(from)) {
    throw std::invalid_argument(fmt::format(
        "{} is a copy, or another user's, so its tests are not run unasked. If you trust it: {}",
        from.string(), repro_by_hand(recorded.sources, from)));
  }
  options.tests = recorded.sources;
  from = absolute(from);
  if (options.out) options.out = absolute(*options.out);
  for (std::optional<std::string>* file : {&options.config, &options.baseline}) {
    if (*file) *file = std::filesystem::absolute(**file).string();
  }
  std::error_code error;
  std::filesystem::current_path(recorded.working_folder, error);
  if (error) {
    throw std::invalid_argument(fmt::format("the tests ran in '{}': {}. To run them here: {}",
                                            recorded.working_folder, error.message(),
                                            repro_by_hand(recorded.sources, from)));
  }
}

}  // namespace gpuqual
