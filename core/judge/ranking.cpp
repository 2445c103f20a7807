#include "core/judge/ranking.hpp"

#include <fmt/core.h>

#include "core/base/statistics.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual {
namespace {

constexpr double kLeastShareOfSiblings = 0.9;

// How `figure` lags the median of `others`, if it has less than `least_share` of that speed.
std::optional<std::string> lag(const Measurement& figure, const std::vector<double>& others,
                               double least_share, const std::string& whom) {
  if (others.empty()) return std::nullopt;
  const double middle = median(others);
  const double share =
      figure.ranking->better == Better::kHigher ? figure.value / middle : middle / figure.value;
  if (!(share < least_share)) return std::nullopt;
  return fmt::format("{} is {:.0f}% behind {}", describe(figure), 100 * (1 - share),
                     describe(Measurement{whom + ",", middle, figure.unit}));
}

class Figures {
 public:
  Figures(std::span<const Result> results, const std::vector<Gpu>& gpus) {
    for (const Gpu& gpu : gpus) gpus_[gpu.index] = &gpu;
    for (const Result& result : results) {
      for (const Measurement& figure : result.measurements) {
        if (figure.ranking)
          by_name_[{result.check, figure.name}].emplace_back(result, figure.value);
      }
    }
  }

  std::optional<std::string> lag_behind(Behind behind, const Case& which,
                                        const Measurement& figure) const {
    if (!figure.ranking) return std::nullopt;
    const bool of_siblings = behind == Behind::kSiblings;
    if (of_siblings ? !figure.ranking->among_siblings || !which.gpu : which.xnack != Xnack::kOn)
      return std::nullopt;

    std::vector<double> others;
    for (const auto& [other, value] : by_name_.at({which.check, figure.name})) {
      const bool is_like = of_siblings ? other.xnack == which.xnack && kind(other) == kind(which)
                                       : other.xnack == Xnack::kOff && other.gpu == which.gpu;
      if (is_like) others.push_back(value);
    }
    return of_siblings ? lag_behind_siblings(which, figure, others)
                       : lag(figure, others, figure.ranking->least_xnack_share, "XNACK off");
  }

 private:
  std::pair<int, int> kind(const Case& which) const {
    const Gpu& gpu = *gpus_.at(*which.gpu);
    return {gpu.device_id, gpu.compute_units};
  }

  std::optional<std::string> lag_behind_siblings(const Case& which, const Measurement& figure,
                                                 const std::vector<double>& siblings) const {
    const SiteLimit* own =
        site().configured(&SiteLimit::sibling_share, *gpus_.at(*which.gpu), which, figure.name);
    const double least = own != nullptr ? *own->sibling_share : kLeastShareOfSiblings;
    auto message =
        lag(figure, siblings, least, fmt::format("the median of {} like GPUs", siblings.size()));
    if (message && own != nullptr) {
      *message += fmt::format(", where {:.3g}% is allowed ({})", 100 * (1 - least), own->source);
    }
    return message;
  }

  std::map<int, const Gpu*> gpus_;
  std::map<std::pair<std::string, std::string>, std::vector<std::pair<Case, double>>> by_name_;
};

}  // namespace

std::vector<Laggard> find_laggards(std::span<const Result> results, const std::vector<Gpu>& gpus) {
  const Figures figures(results, gpus);
  std::vector<Laggard> laggards;
  for (const Result& result : results) {
    if (is_failure(result.status)) continue;
    for (const Behind behind : {Behind::kXnackOff, Behind::kSiblings}) {
      for (const Measurement& figure : result.measurements) {
        const auto message = figures.lag_behind(behind, result, figure);
        if (!message) continue;
        laggards.push_back({result, behind, *message});
        break;
      }
    }
  }
  return laggards;
}

}  // namespace gpuqual
