// The site's configuration and baseline that a command works with.
#pragma once

#include "core/judge/site/baseline.hpp"
#include "core/judge/site/config.hpp"
#include "core/model/run_options.hpp"

namespace gpuqual {

struct Site {
  std::optional<Config> config;
  std::optional<Baseline> baseline;

  static Site parse(const std::optional<TextFile>& config, const std::optional<TextFile>& baseline);
  std::optional<TextFile> config_file() const;
  std::optional<TextFile> baseline_file() const;

  const Profiles& profiles() const { return config ? config->profiles : built_in_profiles(); }

  // Each is null if there is none for this figure.
  const SiteLimit* configured(LimitField field, const Gpu& gpu, const Case& which,
                              const std::string& figure) const;
  // The configuration's or the baseline's, whichever is harder to meet.
  const SiteLimit* tightest(LimitField field, const Gpu& gpu, const Case& which,
                            const std::string& figure) const;

  // Throws if a limit names a check or a measurement that `checks` do not have.
  void require_known_figures(const std::vector<CheckSpec>& checks) const;
};

// Reads the files that `options` name, in place of those of `fallback`, and completes `options`
// from them. Throws for a baseline that is from the other kind of node, real or virtual.
Site load_site(RunOptions& options, Site fallback = {});

}  // namespace gpuqual
