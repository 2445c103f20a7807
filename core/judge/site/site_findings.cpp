#include "core/judge/site/site_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/model/finding.hpp"

namespace gpuqual {
namespace {

std::optional<Finding> profile_changes(const Config& config, const Gpu& gpu) {
  const Profile* profile = identify(gpu, config.profiles);
  if (!gpu.sku_facts || profile == nullptr || profile->site_sources.empty()) return std::nullopt;
  const auto parts = texts_of(profile->site_sources, [&](const auto& key, const auto& source) {
    return fmt::format("{} ({})", key, source);
  });
  return make_finding(kind::kSiteProfile, gpu.pci,
                      fmt::format("the site sets the {}'s {}", gpu.sku, join(parts)));
}

Finding kind_not_covered(const Baseline& baseline, const Gpu& gpu) {
  std::vector<std::string> kinds;
  for (const auto& [kind, limits] : baseline.limits_by_kind) {
    if (!limits.empty()) kinds.push_back("'" + kind + "'");
  }
  return make_finding(
      kind::kBaselineUnused, gpu.pci,
      fmt::format("GPU {} is '{}', and {} has limits for {}", gpu.index, kind_of(gpu),
                  baseline.file.path, kinds.empty() ? "no GPU" : join_at_most(kinds, 4)));
}

// The baseline knows this kind of GPU, but from other checks or from the other XNACK mode.
std::optional<Finding> figures_not_covered(const Baseline& baseline, const Run& run,
                                           const Gpu& gpu) {
  const SiteLimits& limits = baseline.limits_of(gpu);
  std::map<std::optional<Xnack>, bool> judged_by_mode;
  for (const Result& result : run.results) {
    if (result.gpu != gpu.index) continue;
    for (const Measurement& figure : result.measurements) {
      const bool judged = std::ranges::any_of(limits, [&](const SiteLimit& limit) {
        return limit.covers(gpu, result) && limit.names(figure.name);
      });
      if (judged || figure.is_alike_on_siblings()) judged_by_mode[result.xnack] |= judged;
    }
  }
  for (const auto& [mode, judged] : judged_by_mode) {
    if (judged) continue;
    return make_finding(kind::kBaselineUnused, gpu.pci,
                        fmt::format("{} has no limit for any figure of {}", baseline.file.path,
                                    place_of({{}, gpu.index, mode})));
  }
  return std::nullopt;
}

// Whether a check that it is for ran to its end, and no figure came under it.
bool went_unused(const SiteLimit& limit, const Run& run, const std::vector<CheckSpec>& checks) {
  const auto is_judged = [&](const Measurement& figure) {
    return limit.names(figure.name) &&
           (limit.floor || limit.ceiling || figure.is_alike_on_siblings());
  };
  bool had_its_turn = false;
  for (const Result& result : run.results) {
    const Gpu* gpu = result.gpu ? run.node.find(*result.gpu) : &run.node.gpus.at(0);
    if (!limit.covers(*gpu, result)) continue;
    if (std::ranges::any_of(result.measurements, is_judged)) return false;
    const bool ended = result.status == Status::kPass || result.status == Status::kWarn;
    had_its_turn =
        had_its_turn || (ended && std::ranges::any_of(checks, [&](const CheckSpec& spec) {
                           return spec.name == result.check && limit.fits(spec);
                         }));
  }
  return had_its_turn;
}

// Whether it is for the second mode of this run, and for a check that ran in the first alone.
bool is_for_other_mode(const SiteLimit& limit, const Run& run,
                       const std::vector<CheckSpec>& checks) {
  const auto is_in_its_mode = [&](const Result& result) { return result.xnack == limit.xnack; };
  const auto ran_in_other_mode = [&](const Result& result) {
    const auto spec = std::ranges::find(checks, result.check, &CheckSpec::name);
    return !is_in_its_mode(result) && result.gpu && spec != checks.end() && spec->once &&
           limit.fits(*spec) &&
           limit.covers(*run.node.find(*result.gpu), {result.check, result.gpu, limit.xnack});
  };
  return limit.xnack && std::ranges::any_of(run.results, is_in_its_mode) &&
         std::ranges::any_of(run.results, ran_in_other_mode);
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
  std::vector<std::string> for_other_mode;
  for (const SiteLimit& limit : site.config->limits) {
    const bool names_a_figure = limit.check || limit.measurement;
    if (names_a_figure && went_unused(limit, run, checks)) unused.push_back(limit.source);
    if (names_a_figure && is_for_other_mode(limit, run, checks))
      for_other_mode.push_back(limit.source);
  }
  // A run keeps one finding of a kind for the node, so each names all its limits.
  if (!for_other_mode.empty()) {
    findings.push_back(make_finding(
        kind::kLimitOtherMode, std::nullopt,
        join_at_most(for_other_mode, 8) + " is for a mode in which its check did not run"));
  }
  if (!unused.empty()) {
    findings.push_back(make_finding(kind::kLimitUnused, std::nullopt,
                                    "no figure came under " + join_at_most(unused, 8)));
  }
  return findings;
}

}  // namespace gpuqual
