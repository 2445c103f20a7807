#include "core/judge/compare/host_pairs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/base/lists.hpp"

namespace gpuqual {
namespace {

// A run, with what decides how well another of its host matches it.
struct Pairable {
  const RunDigest* run;
  std::filesystem::path place;  // within its side's folder
  std::string kind;
  std::set<const CheckKey*> checks;
};

std::vector<Pairable> pairables_of(const std::vector<const RunDigest*>& runs,
                                   const std::filesystem::path& folder) {
  return list_of<Pairable>(runs, [&](const RunDigest* run) {
    Pairable pairable{run, run->folder.lexically_relative(folder), kind_of(run->node)};
    for (const CheckOutcome& outcome : run->outcomes) pairable.checks.insert(outcome.key);
    return pairable;
  });
}

const Pairable& best_match(const Pairable& one, const std::vector<Pairable>& others) {
  return *std::ranges::max_element(others, {}, [&](const Pairable& other) {
    const auto is_shared = [&](const CheckKey* check) { return one.checks.contains(check); };
    return std::tuple(std::ranges::count_if(other.checks, is_shared), other.place == one.place,
                      other.kind == one.kind, other.run->verdict == Verdict::kPass,
                      other.run->start.started);
  });
}

void choose_pairs(HostRuns& host, const TwoFolders& folders) {
  if (host.before.empty() || host.after.empty()) return;
  std::vector<Pairable> before = pairables_of(host.before, folders.before);
  const std::vector<Pairable> after = pairables_of(host.after, folders.after);
  std::set<const CheckKey*> covered;
  const auto add = [&](const Pairable& old, const Pairable& now) {
    host.pairs.push_back({old.run, now.run, /*is_one_host=*/true});
    covered.insert(old.checks.begin(), old.checks.end());
  };
  for (const Pairable& now : after) add(best_match(now, before), now);
  // An earlier run that none has chosen still counts for the checks that it alone has.
  std::ranges::stable_sort(before, std::ranges::greater(),
                           [](const Pairable& old) { return old.run->start.started; });
  for (const Pairable& old : before) {
    if (!std::ranges::includes(covered, old.checks)) add(old, best_match(old, after));
  }
}

}  // namespace

std::vector<HostRuns> pair_by_host(std::span<const RunDigest> runs, const TwoFolders& folders,
                                   const std::vector<std::string>& hosts) {
  std::map<std::string, HostRuns> by_host;
  for (size_t i = 0; i < runs.size(); ++i) {
    HostRuns& host = by_host[hosts[i]];
    (i < folders.earlier_runs ? host.before : host.after).push_back(&runs[i]);
  }
  for (auto& [name, host] : by_host) choose_pairs(host, folders);
  return values_of(by_host);
}

}  // namespace gpuqual
