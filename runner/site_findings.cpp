#include "runner/site_findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/catalog.hpp"
#include "reports/gpu_kind.hpp"
#include "reports/text.hpp"

namespace gpuqual {
namespace {

std::optional<Finding> profile_changes(const Config& config, const Gpu& gpu) {
  const auto changed = config.profile_sources.find(gpu.sku);
  if (changed == config.profile_sources.end() || changed->second.empty()) return std::nullopt;
  std::vector<std::string> parts;
  for (const auto& [key, source] : changed->second) {
    parts.push_back(fmt::format("{} ({})", key, source));
  }
  return make_finding("site-profile", gpu.pci,
                      fmt::format("the site sets the {}'s {}", gpu.sku, join(parts)));
}

Finding kind_not_covered(const Baseline& baseline, const Gpu& gpu) {
  std::vector<std::string> kinds;
  for (const auto& [kind, limits] : baseline.limits_by_kind) {
    if (!limits.empty()) kinds.push_back("'" + kind + "'");
  }
  return make_finding(
      "baseline-unused", gpu.pci,
      fmt::format("GPU {} is '{}', and {} has limits for {}", gpu.index, kind_of(gpu),
                  baseline.file.path, kinds.empty() ? "no GPU" : join_at_most(kinds, 4)));
}

bool is_alike_on_siblings(const Measurement& figure) {
  return figure.ranking && figure.ranking->among_siblings;
}

// The baseline knows this kind of GPU, but from other checks or from the other XNACK mode.
std::optional<Finding> figures_not_covered(const Baseline& baseline, const Run& run,
                                           const Gpu& gpu) {
  const SiteLimits& limits = baseline.limits_of(gpu);
  std::map<std::optional<Xnack>, bool> judged_by_mode;
  for (const Result& result : run.results) {
    if (result.gpu != gpu.index) continue;
    for (const Measurement& figure : result.measurements) {
      const bool judged = std::any_of(limits.begin(), limits.end(), [&](const SiteLimit& limit) {
        return limit.covers(gpu, result) && limit.names(figure.name);
      });
      if (judged || is_alike_on_siblings(figure)) judged_by_mode[result.xnack] |= judged;
    }
  }
  for (const auto& [mode, judged] : judged_by_mode) {
    if (judged) continue;
    return make_finding("baseline-unused", gpu.pci,
                        fmt::format("{} has no limit for any figure of {}", baseline.file.path,
                                    place_of({{}, gpu.index, mode})));
  }
  return std::nullopt;
}

// Whether a check that it is for ran to its end, and no figure came under it.
bool went_unused(const SiteLimit& limit, const Run& run, const std::vector<CheckSpec>& checks) {
  const auto is_judged = [&](const Measurement& figure) {
    return limit.names(figure.name) &&
           (limit.floor || limit.ceiling || is_alike_on_siblings(figure));
  };
  const bool had_its_mode = std::ranges::any_of(
      run.results, [&](const Result& result) { return result.xnack == limit.xnack; });
  bool had_its_turn = false;
  for (const Result& result : run.results) {
    const Gpu* gpu = result.gpu ? run.find_gpu(*result.gpu) : &run.node.gpus.at(0);
    const bool covered = limit.covers(*gpu, result);
    if (covered && std::ranges::any_of(result.measurements, is_judged)) return false;
    // A check that runs in the first mode only has had its turn for the second too.
    const bool in_other_mode =
        had_its_mode && limit.covers(*gpu, {result.check, result.gpu, limit.xnack});
    if (!covered && !in_other_mode) continue;
    const bool ended = result.status == Status::kPass || result.status == Status::kWarn;
    had_its_turn =
        had_its_turn ||
        (ended && std::any_of(checks.begin(), checks.end(), [&](const CheckSpec& spec) {
           return spec.name == result.check && limit.fits(spec) && (covered || spec.once);
         }));
  }
  return had_its_turn;
}

}  // namespace

std::vector<Finding> site_findings(const Site& site, const std::vector<Gpu>& gpus) {
  std::vector<Finding> findings;
  for (const Gpu& gpu : gpus) {
    if (const auto changes = site.config ? profile_changes(*site.config, gpu) : std::nullopt) {
      findings.push_back(*changes);
    }
    if (site.baseline && site.baseline->limits_of(gpu).empty()) {
      findings.push_back(kind_not_covered(*site.baseline, gpu));
    }
  }
  return findings;
}

std::vector<Finding> unused_limits(const Site& site, const Run& run,
                                   const std::vector<CheckSpec>& checks) {
  std::vector<Finding> findings;
  for (const Gpu& gpu : run.node.gpus) {
    if (!site.baseline || site.baseline->limits_of(gpu).empty()) continue;
    if (const auto gap = figures_not_covered(*site.baseline, run, gpu)) findings.push_back(*gap);
  }
  if (!site.config || run.node.gpus.empty()) return findings;

  std::vector<std::string> unused;
  for (const SiteLimit& limit : site.config->limits) {
    const bool names_a_figure = limit.check || limit.measurement;
    if (names_a_figure && went_unused(limit, run, checks)) unused.push_back(limit.source);
  }
  if (!unused.empty()) {
    findings.push_back(make_finding("limit-unused", std::nullopt,
                                    "no figure came under " + join_at_most(unused, 8)));
  }
  return findings;
}

}  // namespace gpuqual
