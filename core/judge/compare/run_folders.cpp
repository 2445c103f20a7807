#include "core/judge/compare/run_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/digest.hpp"
#include "core/judge/run.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {
namespace {

namespace fs = std::filesystem;

// Each holds a whole run while it reads a journal.
constexpr unsigned kMostReaders = 8;

class RunSearch {
 public:
  // Whether there is a run in or below `folder`.
  bool visit(const fs::path& folder) {
    const auto [seen, is_new] = holds_run_.try_emplace(fs::canonical(folder), false);
    if (!is_new) return seen->second;
    // A run that has lost its journal must be an error, not a folder to pass over.
    if (fs::exists(folder / kJournalName) || fs::exists(folder / "report.json")) {
      found.runs.push_back(folder);
      return seen->second = true;
    }
    std::set<fs::path> children;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (!hidden && entry.is_directory()) children.insert(entry.path());
    }
    std::vector<fs::path> barren;
    for (const fs::path& child : children) {
      if (!visit(child)) barren.push_back(child);
    }
    if (barren.size() == children.size()) return false;
    found.without_run.insert(found.without_run.end(), barren.begin(), barren.end());
    return seen->second = true;
  }

  RunFolders found;

 private:
  std::map<fs::path, bool> holds_run_;
};

// Comparisons look up the GPU of each outcome and figure.
bool lists_its_gpus(const RunDigest& run) {
  std::set<int> places = {kWholeNode};
  const auto is_new = [&](const Gpu& gpu) { return places.insert(gpu.index).second; };
  const auto is_listed = [&](const auto& entry) { return places.contains(entry.gpu); };
  return std::ranges::all_of(run.node.gpus, is_new) &&
         std::ranges::all_of(run.outcomes, is_listed) &&
         std::ranges::all_of(run.figures, is_listed);
}

// Two runs can begin alike, as in containers of one name with one --seed, so the rest counts too.
bool has_same_course(const RunDigest& a, const RunDigest& b) {
  return a.figures == b.figures && a.outcomes == b.outcomes && a.reason == b.reason &&
         a.versions == b.versions && dump(a.findings) == dump(b.findings) &&
         dump(Event{0, a.node}) == dump(Event{0, b.node});
}

}  // namespace

RunFolders find_runs(const std::vector<fs::path>& places) try {
  RunSearch search;
  for (const fs::path& place : places) {
    if (fs::exists(place) && !fs::is_directory(place)) {
      throw std::runtime_error(place.string() + " is a file; name the folder of the run");
    }
    if (!search.visit(place)) {
      throw std::runtime_error(place.string() + " holds no run: no events.jsonl is in or below it");
    }
    if (&place == places.data()) search.found.in_first_place = search.found.runs.size();
  }
  return search.found;
} catch (const fs::filesystem_error& error) {
  throw std::system_error(error.code(), "cannot read " + error.path1().string());
}

RunDigest read_digest(const fs::path& folder) {
  if (auto digest = read_digest_file(folder); digest && lists_its_gpus(*digest)) {
    return std::move(*digest);
  }
  RunDigest digest = digest_of(run_from(replay_of(folder, Detail::kOutcomes)), folder);
  if (lists_its_gpus(digest)) return digest;
  throw std::runtime_error(fmt::format("{} is damaged: its list of GPUs does not fit its results",
                                       (folder / kJournalName).string()));
}

std::vector<RunDigest> read_digests(const std::vector<fs::path>& folders) {
  std::vector<RunDigest> runs(folders.size());
  std::vector<std::string> errors(folders.size());
  std::atomic<size_t> next = 0;
  const auto read_some = [&] {
    for (size_t i = next++; i < folders.size(); i = next++) {
      try {
        runs[i] = read_digest(folders[i]);
      } catch (const std::exception& error) {
        errors[i] = error.what();
      }
    }
  };
  {
    std::vector<std::jthread> readers(
        std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders));
    for (std::jthread& reader : readers) reader = std::jthread(read_some);
  }
  std::erase(errors, "");
  if (errors.empty()) return runs;
  if (errors.size() == 1) throw std::runtime_error(errors.front());
  throw std::runtime_error(
      fmt::format("{} runs cannot be read: {}", errors.size(), join_at_most(errors, 10)));
}

DistinctRuns read_distinct_runs(const RunFolders& folders) {
  DistinctRuns distinct{read_digests(folders.runs)};
  std::vector<RunDigest>& runs = distinct.runs;
  std::map<std::string, std::vector<size_t>> by_start;
  size_t kept = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    std::vector<size_t>& alike = by_start[dump(Event{0, runs[i].start})];
    const auto original = std::ranges::find_if(
        alike, [&](size_t other) { return has_same_course(runs[other], runs[i]); });
    if (original != alike.end()) {
      distinct.copies.push_back(fmt::format("{} is a copy of {}", runs[i].folder.string(),
                                            runs[*original].folder.string()));
      continue;
    }
    if (i < folders.in_first_place) ++distinct.in_first_place;
    if (kept != i) runs[kept] = std::move(runs[i]);
    alike.push_back(kept++);
  }
  runs.resize(kept);
  return distinct;
}

void require_all_real_or_all_virtual(const std::vector<RunDigest>& runs) {
  const auto rehearsal = std::ranges::find(runs, true, &RunDigest::is_virtual);
  const auto real = std::ranges::find(runs, false, &RunDigest::is_virtual);
  if (rehearsal == runs.end() || real == runs.end()) return;
  throw std::runtime_error(fmt::format(
      "virtual and real runs do not mix: {} is a REHEARSAL on a virtual {}, and {} is "
      "from real hardware",
      rehearsal->folder.string(), *rehearsal->start.virtual_node, real->folder.string()));
}

}  // namespace gpuqual
