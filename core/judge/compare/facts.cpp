#include "core/judge/compare/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "core/base/text.hpp"
#include "core/judge/compare/card_seats.hpp"
#include "core/judge/compare/wording.hpp"
#include "core/judge/outcomes.hpp"

namespace gpuqual {
namespace {

std::string suite_with(const Outlier& outlier) {
  return outlier.check->check.substr(0, outlier.check->check.find('.'));
}

double size_of_move(const Outlier* outlier) {
  return outlier->gap && outlier->kind != Deviation::kGrown ? std::abs(outlier->gap->lag()) : 0;
}

std::string how_it_moved(const LikeOutliers& like) {
  const Outlier& first = *like.front();
  if (first.kind == Deviation::kGrown) return "has more " + first.gap->key->name;
  if (first.gap) {
    const std::string most = fmt::format("{:.1f}%", 100 * size_of_move(like.front()));
    const std::string least = fmt::format("{:.1f}%", 100 * size_of_move(like.back()));
    return fmt::format("is {} {}", least == most ? most : least + " to " + most,
                       to_string(first.kind));
  }
  if (!first.status_before) return fmt::format("gives {}", to_string(*first.status));
  return fmt::format("went from {} to {}", to_string(*first.status_before),
                     to_string(*first.status));
}

}  // namespace

std::vector<LikeOutliers> like_outliers_among(const std::vector<const Outlier*>& outliers) {
  // 8% and 11% are one fact. 8% and 40% have different causes.
  constexpr double kWidestRatio = 1.6;
  using Given = std::optional<Status>;
  std::map<std::tuple<Deviation, std::string, std::string, Given, Given>, LikeOutliers> groups;
  for (const Outlier* one : outliers) {
    const std::string count = one->kind == Deviation::kGrown ? one->gap->key->name : "";
    groups[{one->kind, suite_with(*one), count, one->status, one->status_before}].push_back(one);
  }
  std::vector<LikeOutliers> facts;
  for (auto& [key, group] : groups) {
    std::ranges::stable_sort(group, std::ranges::greater(), size_of_move);
    facts.emplace_back();
    for (const Outlier* one : group) {
      if (!facts.back().empty() &&
          size_of_move(facts.back().front()) > kWidestRatio * size_of_move(one)) {
        facts.emplace_back();
      }
      facts.back().push_back(one);
    }
  }
  std::ranges::stable_sort(facts, std::ranges::greater(), [](const LikeOutliers& like) {
    return std::pair(like.front()->kind == Deviation::kFailing, size_of_move(like.front()));
  });
  return facts;
}

std::string statement_of(const LikeOutliers& like) {
  std::set<std::string> checks;
  std::set<std::string> hosts;
  std::set<std::pair<std::string, int>> gpus;
  for (const Outlier* one : like) {
    checks.insert(one->check->check);
    hosts.insert(one->where.run->start.host);
    if (one->where.gpu != kWholeNode) gpus.emplace(one->where.run->start.host, one->where.gpu);
  }
  std::string text = checks.size() == 1
                         ? *checks.begin() + ' ' + how_it_moved(like)
                         : fmt::format("{} {} in {} checks", suite_with(*like.front()),
                                       how_it_moved(like), checks.size());
  if (!gpus.empty()) text += " on " + counted(gpus.size(), "GPU");
  if (hosts.size() > 1)
    text += fmt::format(" {} {} hosts", gpus.empty() ? "on" : "of", hosts.size());
  return text;
}

std::vector<std::string> places_of(const LikeOutliers& like) {
  std::map<const RunDigest*, std::set<int>> gpus;
  for (const Outlier* one : like) gpus[one->where.run].insert(one->where.gpu);
  std::vector<std::string> places;
  for (auto& [run, indices] : gpus) {
    indices.erase(kWholeNode);
    std::string place = run->start.host;
    if (!indices.empty()) place += ": " + name_gpus({indices.begin(), indices.end()});
    if (indices.size() == 1) {
      const std::string serial = seats_of(run->node)[*indices.begin()].serial;
      if (!serial.empty()) place += " (card " + serial + ')';
    }
    places.push_back(place);
  }
  return places;
}

std::vector<std::string> reasons_for(const LikeOutliers& like) {
  TextMap by_kind;
  for (const Outlier* one : like) {
    for (const Finding& finding : one->where.run->findings) {
      if (finding.source && finding.source->check == one->check->check) {
        by_kind.try_emplace(finding.kind, describe_briefly(finding));
      }
    }
  }
  return values_of(by_kind);
}

}  // namespace gpuqual
