#include "core/judge/compare/hosts.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/judge/compare/card_seats.hpp"

namespace gpuqual {
namespace {

using HostNames = std::set<std::string>;

bool is_short_for(const std::string& name, const std::string& full) {
  return name == full || full.starts_with(name + '.');
}

// By later host, the earlier one that had its cards, where neither name is on both sides.
TextMap renamed_hosts(std::span<const RunDigest> runs, const std::vector<std::string>& hosts,
                      size_t earlier) {
  std::array<HostNames, 2> sides;
  std::map<std::string, std::array<HostNames, 2>> holders;  // by card, then side
  for (size_t i = 0; i < runs.size(); ++i) {
    const size_t side = i < earlier ? 0 : 1;
    sides.at(side).insert(hosts[i]);
    for (const auto& [gpu, seat] : seats_of(runs[i].node)) {
      for (const std::string& name : {seat.serial, seat.unique_id}) {
        if (!name.empty()) holders[name].at(side).insert(hosts[i]);
      }
    }
  }
  std::map<std::string, HostNames> partners;
  for (const auto& [card, held] : holders) {
    if (held[0].size() != 1 || held[1].size() != 1) continue;
    const std::string& old = *held[0].begin();
    const std::string& now = *held[1].begin();
    if (sides[1].contains(old) || sides[0].contains(now)) continue;
    partners[old].insert(now);
    partners[now].insert(old);
  }
  TextMap renamed;
  for (const auto& [host, others] : partners) {
    const bool is_one_to_one = others.size() == 1 && partners.at(*others.begin()).size() == 1;
    if (is_one_to_one && sides[1].contains(host)) renamed[host] = *others.begin();
  }
  return renamed;
}

}  // namespace

std::string plain_host_name(const std::string& name) {
  std::string plain = lower_case(trimmed(name));
  if (plain.ends_with('.')) plain.pop_back();
  return plain;
}

std::string fullest_name(const std::string& name, const HostNames& all) {
  std::string fullest = name;
  for (auto other = all.lower_bound(name + '.'); other != all.end() && is_short_for(name, *other);
       ++other) {
    if (!is_short_for(fullest, *other)) return name;
    fullest = *other;
  }
  return fullest;
}

bool names_same_host(const std::string& a, const std::string& b) {
  const std::string first = plain_host_name(a);
  const std::string second = plain_host_name(b);
  return is_short_for(first, second) || is_short_for(second, first);
}

std::vector<std::string> hosts_of(std::span<const RunDigest> runs, size_t earlier) {
  std::vector<std::string> hosts =
      texts_of(runs, [](const RunDigest& run) { return plain_host_name(run.start.host); });
  const HostNames all(hosts.begin(), hosts.end());
  for (std::string& host : hosts) host = fullest_name(host, all);
  const TextMap renamed = renamed_hosts(runs, hosts, earlier);
  for (std::string& host : hosts) {
    if (const auto old = renamed.find(host); old != renamed.end()) host = old->second;
  }
  return hosts;
}

}  // namespace gpuqual
