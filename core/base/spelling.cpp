#include "core/base/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Letters inserted, dropped, replaced or swapped with a neighbour.
size_t typing_errors(const std::string& a, const std::string& b) {
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

// Those with the fewest typing errors, or else those of which a part was given.
std::vector<std::string> nearest_names(const std::string& given,
                                       const std::vector<std::string>& choices) {
  size_t fewest = std::max<size_t>(1, given.size() / 3);
  std::vector<std::string> nearest;
  std::vector<std::string> longer;
  for (const std::string& choice : choices) {
    const size_t errors = typing_errors(given, lower_case(choice));
    if (errors < fewest) nearest.clear();
    if (errors <= fewest) nearest.push_back("'" + choice + "'");
    fewest = std::min(fewest, errors);
    if (given.size() > 2 && lower_case(choice).find(given) != std::string::npos) {
      longer.push_back("'" + choice + "'");
    }
  }
  return nearest.empty() ? longer : nearest;
}

}  // namespace

std::string unknown_name(const std::string& what, const std::string& given,
                         const std::vector<std::string>& choices) {
  constexpr size_t kLongestEcho = 60;
  constexpr size_t kMostSuggestions = 3;
  constexpr size_t kMostChoices = 20;
  const std::string name(whole_characters(given, kLongestEcho));
  const std::vector<std::string> nearest = nearest_names(lower_case(name), choices);
  if (nearest.empty() || nearest.size() > kMostSuggestions) {
    return fmt::format("unknown {} '{}'; choose from {}", what, name,
                       join_at_most(nearest.empty() ? choices : nearest, kMostChoices));
  }
  return fmt::format("unknown {} '{}'; did you mean {}?", what, name, join(nearest, " or "));
}

size_t index_of_name(const std::string& what, const std::string& given,
                     const std::vector<std::string>& choices) {
  const std::string wanted = lower_case(given);
  const auto found = std::ranges::find(choices, wanted, lower_case);
  if (found == choices.end()) throw std::invalid_argument(unknown_name(what, given, choices));
  return found - choices.begin();
}

}  // namespace gpuqual
