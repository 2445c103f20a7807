#include "core/judge/ranking.hpp"

#include <fmt/core.h>

#include "core/base/statistics.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {
namespace {

// How `figure` lags the median of `others`, if it does so by more than `margin`.
std::optional<std::string> lag_beyond(double margin, const Measurement& figure,
                                      const std::vector<double>& others, const std::string& whom) {
  if (others.empty()) return std::nullopt;
  const double middle = median(others);
  const double lag = lag_of(figure.value, middle, figure.ranking->better);
  if (!(lag > margin)) return std::nullopt;
  return fmt::format("{} is {:.0f}% behind {}", describe(figure), 100 * lag,
                     describe(Measurement{whom + ",", middle, figure.unit}));
}

class RankedFigures {
 public:
  RankedFigures(std::span<const Result> results, const std::vector<Gpu>& gpus, const Site& site)
      : site_(site) {
    for (const Gpu& gpu : gpus) {
      gpus_[gpu.index] = &gpu;
      kinds_[gpu.index] = kind_of(gpu);
    }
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
    return behind == Behind::kSiblings ? lag_behind_siblings(which, figure)
                                       : lag_behind_xnack_off(which, figure);
  }

 private:
  std::vector<double> values_where(const Case& which, const Measurement& figure,
                                   const auto& is_rival) const {
    std::vector<double> values;
    for (const auto& [other, value] : by_name_.at({which.check, figure.name})) {
      if (is_rival(other)) values.push_back(value);
    }
    return values;
  }

  std::optional<std::string> lag_behind_xnack_off(const Case& which,
                                                  const Measurement& figure) const {
    const std::optional<double> margin = margins_of(figure.ranking->steadiness).behind_xnack_off;
    if (!margin || which.xnack != Xnack::kOn) return std::nullopt;
    const auto is_rival = [&](const Case& other) {
      return other.xnack == Xnack::kOff && other.gpu == which.gpu;
    };
    return lag_beyond(*margin, figure, values_where(which, figure, is_rival), "XNACK off");
  }

  std::optional<std::string> lag_behind_siblings(const Case& which,
                                                 const Measurement& figure) const {
    std::optional<double> margin = margins_of(figure.ranking->steadiness).behind_siblings;
    if (!margin || !which.gpu) return std::nullopt;
    const SiteLimit* own =
        site_.configured(&SiteLimit::sibling_share, *gpus_.at(*which.gpu), which, figure.name);
    if (own != nullptr) margin = 1 - *own->sibling_share;
    const std::vector<double> siblings = values_where(which, figure, [&](const Case& other) {
      return other.xnack == which.xnack && other.gpu &&
             kinds_.at(*other.gpu) == kinds_.at(*which.gpu);
    });
    auto message = lag_beyond(*margin, figure, siblings,
                              fmt::format("the median of {} like GPUs", siblings.size()));
    if (message && own != nullptr) {
      *message += fmt::format(", where {:.3g}% is allowed ({})", 100 * *margin, own->source);
    }
    return message;
  }

  const Site& site_;
  std::map<int, const Gpu*> gpus_;
  std::map<int, std::string> kinds_;
  std::map<std::pair<std::string, std::string>, std::vector<std::pair<Case, double>>> by_name_;
};

}  // namespace

std::vector<Laggard> find_laggards(std::span<const Result> results, const std::vector<Gpu>& gpus,
                                   const Site& site) {
  const RankedFigures figures(results, gpus, site);
  std::vector<Laggard> laggards;
  for (const Result& result : results) {
    if (is_failure(result.status)) continue;
    for (const Behind behind : {Behind::kXnackOff, Behind::kSiblings}) {
      for (const Measurement& figure : result.measurements) {
        const auto message = figures.lag_behind(behind, result, figure);
        if (!message) continue;
        laggards.push_back({result, behind, figure.name, *message});
        break;
      }
    }
  }
  return laggards;
}

}  // namespace gpuqual
