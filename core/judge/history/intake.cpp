// Runs are read in batches while the file is free, and each batch is then written at one go.
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "core/base/clock.hpp"
#include "core/base/lists.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/history/history_file.hpp"
#include "core/judge/history/run_rows.hpp"

namespace gpuqual::history {
namespace {

constexpr size_t kRunsInBatch = 200;

// Taken before the journal is read, so that one which grows meanwhile is read again next time.
struct FolderStamp {
  std::filesystem::path folder;
  std::string whole_path;
  int64_t bytes = 0;
  int64_t written = 0;
};

FolderStamp stamp_of(const std::filesystem::path& folder) {
  std::error_code reported_on_reading;
  const auto journal = folder / kJournalName;
  return {
      folder, std::filesystem::weakly_canonical(folder).string(),
      static_cast<int64_t>(std::filesystem::file_size(journal, reported_on_reading)),
      std::filesystem::last_write_time(journal, reported_on_reading).time_since_epoch().count()};
}

std::vector<FolderStamp> changed_folders(Database& file,
                                         const std::vector<std::filesystem::path>& folders,
                                         Intake& intake) {
  std::vector<FolderStamp> stamps = list_of<FolderStamp>(folders, stamp_of);
  const Transaction reading(file, Transaction::Kind::kRead);
  std::erase_if(stamps, [&](const FolderStamp& stamp) {
    Rows same = file.query(
        "SELECT host FROM folders WHERE path = ? AND journal_bytes = ? AND journal_written = ?",
        {stamp.whole_path, stamp.bytes, stamp.written});
    if (!same.next()) return false;
    intake.hosts.insert(same.text(0));
    ++intake.known;
    return true;
  });
  return stamps;
}

// One damaged run must not keep the others out.
std::vector<RunDigest> readable_runs(std::span<const FolderStamp> batch, Intake& intake) {
  const auto folders = list_of<std::filesystem::path>(batch, &FolderStamp::folder);
  std::vector<RunDigest> runs;
  try {
    runs = read_digests(folders);
  } catch (const std::runtime_error&) {
    for (const std::filesystem::path& folder : folders) {
      try {
        runs.push_back(read_digest(folder));
      } catch (const std::exception& error) {
        intake.errors.emplace_back(error.what());
      }
    }
  }
  std::erase_if(runs, [&](const RunDigest& run) {
    if (parse_utc(run.start.started)) return false;
    intake.errors.push_back(fmt::format("{}: its start, '{}', is not like 2026-01-31T12:00:00Z",
                                        run.folder.string(), run.start.started));
    return true;
  });
  return runs;
}

void require_same_nature(Database& file, const RunDigest& run) {
  if (!file.number("SELECT 1 FROM runs") || rehearsed_node(file).has_value() == run.is_virtual()) {
    return;
  }
  throw std::runtime_error(fmt::format(
      "virtual and real runs do not mix: {} is {}, and {} holds {}; give each kind its own file",
      run.folder.string(), run.is_virtual() ? "a REHEARSAL" : "from real hardware",
      file.path().string(), run.is_virtual() ? "real runs" : "rehearsals"));
}

void add_batch(Database& file, std::span<const FolderStamp> batch, Intake& intake) {
  const std::vector<RunDigest> runs = readable_runs(batch, intake);
  if (runs.empty()) return;
  require_all_real_or_all_virtual(runs);
  Transaction writing(file, Transaction::Kind::kWrite);
  require_same_nature(file, runs.front());
  RunRows rows(file);
  auto stamp = batch.begin();
  for (const RunDigest& run : runs) {
    while (stamp->folder != run.folder) ++stamp;
    const auto effect =
        rows.store(run, static_cast<int64_t>(*parse_utc(run.start.started)), stamp->bytes);
    ++(effect == RunRows::Effect::kAdded     ? intake.added
       : effect == RunRows::Effect::kUpdated ? intake.updated
                                             : intake.known);
    const std::string host = plain_host_name(run.start.host);
    intake.hosts.insert(host);
    // A copy of a run leaves the file as it is.
    if (effect == RunRows::Effect::kKnown) continue;
    file.execute("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)",
                 {stamp->whole_path, stamp->bytes, stamp->written, host});
  }
  writing.commit();
}

}  // namespace

Intake add_runs(Database& file, const std::vector<std::filesystem::path>& folders) {
  Intake intake;
  const std::vector<FolderStamp> changed = changed_folders(file, folders, intake);
  for (size_t first = 0; first < changed.size(); first += kRunsInBatch) {
    add_batch(file,
              std::span(changed).subspan(first, std::min(kRunsInBatch, changed.size() - first)),
              intake);
  }
  return intake;
}

}  // namespace gpuqual::history
