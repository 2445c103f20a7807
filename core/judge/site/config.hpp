// A site's configuration: its own profiles, limits and defaults. docs/site.md has the format.
#pragma once

#include "core/judge/site/site_limit.hpp"
#include "core/model/event.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

struct Config {
  TextFile file;
  Profiles profiles;  // all, the built-in ones included

  SiteLimits limits;
  std::optional<double> burn_seconds;
  bool strict = false;

  static Config parse(const TextFile& file);
};

}  // namespace gpuqual
