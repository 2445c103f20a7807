// The site's configuration and baseline that are in force. They are read once, by the first process
// of a run; its children inherit that text, so that all agree whatever becomes of the files.
#pragma once

#include "core/judge/site/baseline.hpp"
#include "core/judge/site/config.hpp"
#include "core/model/check_options.hpp"

namespace gpuqual {

struct Site {
  std::optional<Config> config;
  std::optional<Baseline> baseline;

  // Each is null if there is none for this figure.
  const SiteLimit* configured(LimitField field, const Gpu& gpu, const Case& which,
                              const std::string& figure) const;
  // The configuration's or the baseline's, whichever is harder to meet.
  const SiteLimit* tightest(LimitField field, const Gpu& gpu, const Case& which,
                            const std::string& figure) const;

  // Where the site has set this key of a SKU's profile, if it has.
  std::optional<std::string> source_of(const Profile& profile, const std::string& key) const;

  // Throws if a limit names a check or a measurement that `checks` do not have.
  void require_known_figures(const std::vector<CheckSpec>& checks) const;
};

const Site& site();

// For this process and those that it starts. Pointers to profiles do not outlast it.
void use_site(Site chosen);

// The files as that run read them, if it had any.
void use_site_of(const RunStarted& run);

// Uses the files that `options` name, if any, and completes `options` from the site in force.
// Throws for a baseline that is from the other kind of node, real or virtual.
void adopt_site(CheckOptions& options);

}  // namespace gpuqual
