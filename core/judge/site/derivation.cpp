#include "core/judge/site/derivation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/compare/wording.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {
namespace {

// A run judges hundreds of figures, and none may fail by chance.
constexpr double kMarginInSigmas = 5;
constexpr double kSigmasPerInterquartileRange = 1 / 1.349;
constexpr double kWidestMargin = 0.25;

// Fewer get the wider margin.
constexpr size_t kEnoughGpus = 5;

// For a figure that can depend on the GPU's place, the runs must show that here it does not.
constexpr size_t kEnoughValuesBySlot = 3;

struct Reading {
  const Figure* figure;
  const RunDigest* run;
};
using Readings = std::vector<Reading>;

// A GPU is told from others by its host and its address.
using GpuName = std::pair<std::string_view, std::string_view>;

GpuName gpu_name(const Reading& reading) {
  const Gpu* gpu = reading.run->node.find(reading.figure->gpu);
  return {reading.run->start.host, gpu != nullptr ? std::string_view(gpu->pci) : ""};
}

std::set<GpuName> gpus_in(const Readings& readings) {
  std::set<GpuName> gpus;
  for (const Reading& reading : readings) gpus.insert(gpu_name(reading));
  return gpus;
}

std::string figure_name(const FigureKey& key) {
  return fmt::format("{} {}{}", key.of->check, key.name,
                     key.of->xnack ? fmt::format(", XNACK {}", to_string(*key.of->xnack)) : "");
}

DerivedLimit limit_from(const Readings& readings, size_t gpus) {
  const FigureKey* key = readings.front().figure->key;
  std::vector<double> values;
  std::vector<double> spreads;
  for (const Reading& reading : readings) {
    values.push_back(reading.figure->value);
    spreads.push_back(reading.figure->spread_percent / 100.0);
  }
  const double middle = median(values);
  const double sigma = std::max(kSigmasPerMad * median_absolute_deviation(values) / middle,
                                kSigmasPerInterquartileRange * median(spreads));
  const Margins& margins = margins_of(key->steadiness);
  const double least =
      *(gpus < kEnoughGpus ? margins.in_baseline_of_few_gpus : margins.in_baseline);
  const double margin = std::max(least, kMarginInSigmas * sigma);
  const double limit =
      key->better == Better::kHigher ? middle * (1 - margin) : middle / (1 - margin);
  return {key, limit, middle, margin, values.size()};
}

bool is_beyond(const Reading& reading, const DerivedLimit& limit) {
  return limit.figure->better == Better::kHigher ? reading.figure->value < limit.limit
                                                 : reading.figure->value > limit.limit;
}

std::optional<std::string> why_unfit(const DerivedLimit& limit, const Readings& readings) {
  if (!(limit.median > 0)) return "its median is not above 0";
  if (limit.margin > kWidestMargin) {
    return fmt::format("it is too unsteady, and would need a margin of {:.0f}%",
                       100 * limit.margin);
  }
  if (limit.figure->steadiness == Steadiness::kSteady) return std::nullopt;
  if (readings.size() < kEnoughValuesBySlot) {
    return fmt::format("it can differ between healthy GPUs, and needs {} values",
                       kEnoughValuesBySlot);
  }
  const auto lags = [&](const Reading& reading) { return is_beyond(reading, limit); };
  if (std::ranges::any_of(readings, lags)) return "it differs between these GPUs";
  return std::nullopt;
}

// By run and GPU, the first figure that is beyond its limit.
using Stragglers = std::map<std::string, std::string>;

void note_stragglers(const DerivedLimit& limit, const Readings& readings, Stragglers& stragglers) {
  for (const Reading& reading : readings) {
    if (!is_beyond(reading, limit)) continue;
    stragglers.try_emplace(
        reading.figure->gpu == kWholeNode
            ? "a GPU of " + reading.run->folder.string()
            : fmt::format("GPU {} of {}", reading.figure->gpu, reading.run->folder.string()),
        fmt::format("{} is {:.4g} {}, and the median {:.4g}", figure_name(*limit.figure),
                    reading.figure->value, limit.figure->unit, limit.median));
  }
}

using ReadingsByFigure = std::map<const FigureKey*, Readings>;

KindLimits derive_kind(const std::string& kind, const ReadingsByFigure& by_figure,
                       Stragglers& stragglers) {
  std::map<std::pair<std::string, std::string>, const Readings*> in_order;
  for (const auto& [key, readings] : by_figure) {
    const auto [other, is_new] =
        in_order.try_emplace({key->of->check, figure_name(*key)}, &readings);
    if (is_new) continue;
    throw std::runtime_error(
        fmt::format("{} and {} define {} differently; use runs of one version of gpuqual",
                    other->second->front().run->folder.string(),
                    readings.front().run->folder.string(), figure_name(*key)));
  }
  KindLimits derived{kind};
  for (const auto& [name, readings] : in_order) {
    const size_t gpus = gpus_in(*readings).size();
    derived.gpus = std::max(derived.gpus, gpus);
    const DerivedLimit limit = limit_from(*readings, gpus);
    if (const auto reason = why_unfit(limit, *readings)) {
      derived.left_out.push_back(name.second + ": " + *reason);
      continue;
    }
    derived.limits.push_back(limit);
    note_stragglers(limit, *readings, stragglers);
  }
  return derived;
}

std::optional<std::string> why_not_good(const RunDigest& run) {
  if (!run.finished) return "is unfinished: " + run.reason;
  if (run.verdict == Verdict::kFail) return "failed: " + run.reason;
  if (run.verdict != Verdict::kPass) return "was inconclusive: " + run.reason;
  // Its figures would make slowness the norm. Heat and power settings lower them too.
  for (const Finding& finding : run.findings) {
    const bool slows = finding.category == Category::kSpeed || finding.kind == kind::kThermal ||
                       finding.kind == kind::kPowerLimited;
    if (slows && finding.severity == Severity::kWarn) return "warned " + describe_briefly(finding);
  }
  return std::nullopt;
}

}  // namespace

void require_good(const std::vector<RunDigest>& runs) {
  require_all_real_or_all_virtual(runs);
  constexpr size_t kMostNamed = 10;
  std::string named;
  size_t bad = 0;
  for (const RunDigest& run : runs) {
    const std::optional<std::string> reason = why_not_good(run);
    if (!reason || ++bad > kMostNamed) continue;
    named += fmt::format("\n  {} {}", run.folder.string(), *reason);
  }
  if (bad == 0) return;
  if (bad > kMostNamed) named += fmt::format("\n  and {} more", bad - kMostNamed);
  throw std::runtime_error(fmt::format(
      "a baseline is made from runs that passed with no warning of speed; leave out {}:{}",
      counted(bad, "run"), named));
}

Derivation derive_limits(const std::vector<RunDigest>& runs) {
  std::map<std::string, ReadingsByFigure> by_kind;
  for (const RunDigest& run : runs) {
    std::map<int, std::string> kinds;
    for (const Gpu& gpu : run.node.gpus) kinds[gpu.index] = kind_of(gpu);
    // The user's tests name no GPU when they take whichever is free.
    const auto is_like_first = [&](const auto& entry) {
      return entry.second == kinds.begin()->second;
    };
    if (run.start.tests && !kinds.empty() && std::ranges::all_of(kinds, is_like_first))
      kinds.emplace(kWholeNode, kinds.begin()->second);
    for (const Figure& figure : run.figures) {
      if (figure.gpu == kWholeNode && figure.key->steadiness != Steadiness::kSteady) continue;
      if (!kinds.contains(figure.gpu) || !margins_of(figure.key->steadiness).in_baseline) continue;
      if (counts_faults(figure.key->unit)) continue;
      by_kind[kinds.at(figure.gpu)][figure.key].push_back({&figure, &run});
    }
  }
  Derivation derivation;
  Stragglers stragglers;
  for (const auto& [kind, by_figure] : by_kind) {
    derivation.kinds.push_back(derive_kind(kind, by_figure, stragglers));
  }
  for (const auto& [gpu, figure] : stragglers)
    derivation.stragglers.push_back(fmt::format("{}: {}", gpu, figure));
  return derivation;
}

}  // namespace gpuqual
