#include "core/judge/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/base/statistics.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/judge/margins.hpp"
#include "core/judge/power_settings.hpp"

namespace gpuqual {
namespace {

// By the whole percent that a message shows.
bool reaches_margin(double lag, double margin) { return lag > 0 && lag + 0.005 >= margin; }

std::optional<std::string> lag_beyond(double margin, const Measurement& figure, double reference,
                                      const std::string& whom) {
  const double lag = lag_of(figure.value, reference, figure.ranking->better);
  if (!reaches_margin(lag, margin)) return std::nullopt;
  return fmt::format("{} is {:.0f}% behind {}", describe(figure), 100 * lag,
                     describe(Measurement{whom + ",", reference, figure.unit}));
}

double best_of(const std::vector<double>& values, Better better) {
  return better == Better::kHigher ? std::ranges::max(values) : std::ranges::min(values);
}

// The best, and those within the margin of it. Their median is the reference, so that slow GPUs
// cannot outvote a healthy one, and one lucky chip does not make the others look slow.
std::vector<double> leaders_of(std::vector<double> values, Better better, double margin) {
  const double best = best_of(values, better);
  std::erase_if(values,
                [&](double value) { return reaches_margin(lag_of(value, best, better), margin); });
  return values;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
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
      return other.xnack == Xnack::kOff && other.gpu == which.gpu &&
             other.condition == which.condition;
    };
    const std::vector<double> off = values_where(which, figure, is_rival);
    return off.empty() ? std::nullopt : lag_beyond(*margin, figure, median(off), "XNACK off");
  }

  bool is_sibling(const Case& which, const Case& other) const {
    return other.xnack == which.xnack && other.condition == which.condition && other.gpu &&
           kinds_.at(*other.gpu) == kinds_.at(*which.gpu);
  }

  static std::optional<std::string> lag_behind_leaders(double margin, const Measurement& figure,
                                                       const std::vector<double>& values,
                                                       const char* like) {
    const std::vector<double> leaders = leaders_of(values, figure.ranking->better, margin);
    const std::string best =
        leaders.size() == 1 ? "the best" : fmt::format("the median of the best {}", leaders.size());
    const std::string of_all = fmt::format(" of {} like {}", values.size(), like);
    auto message = lag_beyond(margin, figure, median(leaders), best + of_all);
    if (message) return message;
    // Leaders that are nearly a margin behind would otherwise shelter all within two.
    constexpr double kMarginsBehindBest = 1.25;
    return lag_beyond(kMarginsBehindBest * margin, figure, best_of(values, figure.ranking->better),
                      "the best" + of_all);
  }

  // Healthy partitions that run together have been seen 45% apart, so only their mean is steady.
  std::optional<std::string> lag_of_partition(double margin, const Case& which,
                                              Measurement figure) const {
    constexpr double kMarginWithinDevice = 0.6;
    std::map<std::string, std::vector<double>> by_device;
    const std::string device = gpus_.at(*which.gpu)->device_pci();
    bool is_first = true;
    for (const auto& [other, value] : by_name_.at({which.check, figure.name})) {
      if (!is_sibling(which, other)) continue;
      const std::string of_other = gpus_.at(*other.gpu)->device_pci();
      by_device[of_other].push_back(value);
      is_first = is_first && !(of_other == device && other.gpu < which.gpu);
    }
    const std::vector<double>& own = by_device.at(device);
    auto alone =
        lag_behind_leaders(std::max(margin, kMarginWithinDevice), figure, own, "partitions");
    if (alone || !is_first) return alone;
    std::vector<double> means;
    for (const auto& [pci, values] : by_device) {
      if (values.size() == own.size()) means.push_back(mean_of(values));
    }
    figure.name = "the partitions' mean " + figure.name;
    figure.value = mean_of(own);
    return lag_behind_leaders(margin, figure, means, "devices");
  }

  std::optional<std::string> lag_behind_siblings(const Case& which,
                                                 const Measurement& figure) const {
    std::optional<double> margin = margins_of(figure.ranking->steadiness).behind_siblings;
    if (!margin || !which.gpu) return std::nullopt;
    const Gpu& gpu = *gpus_.at(*which.gpu);
    const SiteLimit* own = site_.configured(&SiteLimit::sibling_share, gpu, which, figure.name);
    if (own != nullptr && own->sibling_share == 0.0) return std::nullopt;
    if (own != nullptr) margin = 1 - *own->sibling_share;
    const auto is_rival = [&](const Case& other) { return is_sibling(which, other); };
    auto message =
        figure.ranking->steadiness == Steadiness::kByDevice
            ? lag_of_partition(*margin, which, figure)
            : lag_behind_leaders(*margin, figure, values_where(which, figure, is_rival), "GPUs");
    if (message && own != nullptr) {
      *message += fmt::format(", where {:.3g}% is allowed ({})", 100 * *margin, own->source);
    }
    if (message && !judge_power_settings(gpu, {}).empty())
      *message += "; it has " + power_settings_text(gpu);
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
