#include "core/judge/site/site.hpp"

#include <algorithm>

#include "core/base/text_file.hpp"
#include "core/judge/site/limit_units.hpp"

namespace gpuqual {
namespace {

// A rehearsal's figures are modelled, and from a small budget of work.
void require_same_kind_of_node(const Baseline& baseline, Budget budget) {
  if (baseline.from_rehearsals == (budget == Budget::kSmall)) return;
  throw std::runtime_error(baseline.file.path +
                           (baseline.from_rehearsals
                                ? " was made from rehearsals, and says nothing of a real node"
                                : " was made from real runs, and says nothing of a rehearsal"));
}

}  // namespace

Site Site::parse(const std::optional<TextFile>& config, const std::optional<TextFile>& baseline) {
  Site site;
  if (config) site.config = Config::parse(*config);
  if (baseline) site.baseline = Baseline::parse(*baseline);
  return site;
}

std::optional<TextFile> Site::config_file() const {
  return config ? std::optional(config->file) : std::nullopt;
}

std::optional<TextFile> Site::baseline_file() const {
  return baseline ? std::optional(baseline->file) : std::nullopt;
}

const SiteLimit* Site::configured(LimitField field, const Gpu& gpu, const Case& which,
                                  const std::string& figure) const {
  return config ? find_limit(config->limits, field, gpu, which, figure) : nullptr;
}

const SiteLimit* Site::tightest(LimitField field, const Gpu& gpu, const Case& which,
                                const std::string& figure) const {
  const SiteLimit* set = configured(field, gpu, which, figure);
  const SiteLimit* learnt =
      baseline ? find_limit(baseline->limits_of(gpu), field, gpu, which, figure) : nullptr;
  if (set == nullptr || learnt == nullptr) return set != nullptr ? set : learnt;
  return (set->*field > learnt->*field) == (field == &SiteLimit::floor) ? set : learnt;
}

void Site::require_known_figures(const std::vector<CheckSpec>& checks) const {
  const auto require_all = [&](const SiteLimits& limits) {
    for (const SiteLimit& limit : limits) require_known_figure(limit, checks);
    require_right_units(limits, checks);
  };
  if (config) require_all(config->limits);
  if (config && config->acceptance) config->acceptance->require_known(checks);
  if (!baseline) return;
  for (const auto& [kind, limits] : baseline->limits_by_kind) require_all(limits);
}

Site load_site(RunOptions& options, Site fallback) {
  Site site = std::move(fallback);
  if (options.config) site.config = Config::parse(read_text_file(*options.config));
  if (options.baseline) site.baseline = Baseline::parse(read_text_file(*options.baseline));
  if (site.config) {
    options.config = site.config->file.path;
    options.strict = options.strict || site.config->strict;
    if (!options.checks.burn_seconds) options.checks.burn_seconds = site.config->burn_seconds;
    for (const std::string& name : site.config->ignored_processes) {
      if (std::ranges::count(options.ignored_processes, name) == 0)
        options.ignored_processes.push_back(name);
    }
  }
  if (site.baseline) {
    options.baseline = site.baseline->file.path;
    require_same_kind_of_node(*site.baseline, options.checks.budget);
  }
  return site;
}

}  // namespace gpuqual
