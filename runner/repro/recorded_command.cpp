// command.json: what `repro --from` needs of a command's trial, beside the trial's journal.
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/journal.hpp"
#include "runner/repro/hunt.hpp"

namespace gpuqual::repro {
namespace {

constexpr const char* kCommandRecordName = "command.json";

// A copy has another inode, which whoever sends a folder cannot choose. None for another user's.
std::optional<uint64_t> inode_if_own(const std::filesystem::path& file) {
  struct stat status {};
  if (lstat(file.c_str(), &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
  return status.st_ino;
}

struct CommandRecord {
  std::vector<std::string> command;
  std::string working_folder;
  Conditions conditions;
  Seconds timeout{};
  bool was_made_here = false;
};

CommandRecord read_command_record(const std::filesystem::path& folder) try {
  const std::optional<std::string> text = read_text(folder / kCommandRecordName);
  if (!text) throw std::runtime_error("it cannot be read");
  const Json json = parse_bounded(*text);
  if (json.is_discarded()) throw std::runtime_error("this is not JSON");
  const std::optional<uint64_t> inode = inode_if_own(folder / kJournalName);
  CommandRecord record{
      .command = json.at("command").get<std::vector<std::string>>(),
      .working_folder = json.at("working_folder").get<std::string>(),
      .conditions = {.gpu = json.at("gpu").get<std::optional<int>>(),
                     .xnack = json.at("xnack").get<std::optional<Xnack>>(),
                     .idle = Seconds(json.at("idle_seconds").get<double>()),
                     .sdma_off = json.at("sdma_off").get<bool>(),
                     .serialized = json.at("serialized").get<bool>()},
      .timeout = Seconds(json.at("timeout_seconds").get<double>()),
      .was_made_here = inode && inode_if_own(folder / kCommandRecordName) &&
                       inode == json.at("journal_inode").get<std::optional<uint64_t>>()};
  if (record.command.empty() || record.timeout < 1s || record.conditions.idle < 0s) {
    throw std::runtime_error("it has no command, or a time that cannot be");
  }
  return record;
} catch (const std::exception& error) {
  throw std::runtime_error(
      fmt::format("{}: {}", (folder / kCommandRecordName).string(), error.what()));
}

}  // namespace

void record_command(const HuntRequest& request, const Conditions& conditions,
                    const std::filesystem::path& folder) {
  std::error_code deleted;
  const Json record = {{"command", request.command},
                       {"working_folder", std::filesystem::current_path(deleted).string()},
                       {"gpu", conditions.gpu},
                       {"xnack", conditions.xnack},
                       {"idle_seconds", conditions.idle.count()},
                       {"sdma_off", conditions.sdma_off},
                       {"serialized", conditions.serialized},
                       {"timeout_seconds", request.run.timeout.count()},
                       {"journal_inode", inode_if_own(folder / kJournalName)}};
  write_whole(folder / kCommandRecordName,
              [&](std::ostream& out) { out << dump(record, 2) << '\n'; });
}

void HuntRequest::adopt_recorded_command() {
  if (!from || !exists(*from / kCommandRecordName)) return;
  const CommandRecord record = read_command_record(*from);
  recorded = record.conditions;
  if (!given.contains("--timeout")) run.timeout = record.timeout;
  if (!run.checks.idle_seconds && recorded->idle > 0s) {
    run.checks.idle_seconds = recorded->idle.count();
  }
  if (!command.empty()) return;

  const std::string by_hand = "gpuqual repro --from " + shell_command({from->string()}) + " -- " +
                              shell_command(record.command);
  // Folders come with bug reports, and naming one must not run a stranger's command.
  if (!record.was_made_here) {
    throw std::invalid_argument(fmt::format(
        "{} is a copy, or another user's, so its command is not run unasked. If you trust it: {}",
        from->string(), by_hand));
  }
  command = record.command;
  from = absolute(*from);
  if (run.out) run.out = absolute(*run.out);
  std::error_code error;
  std::filesystem::current_path(record.working_folder, error);
  if (error) {
    throw std::invalid_argument(fmt::format("the command ran in '{}': {}. To run it here: {}",
                                            record.working_folder, error.message(), by_hand));
  }
}

}  // namespace gpuqual::repro
