// A site's configuration: its own profiles, limits and defaults. docs/site.md has the format.
#pragma once

#include "core/judge/site/site_limit.hpp"
#include "core/model/event.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// Throws std::invalid_argument if a burn cannot be that long.
void require_burn_length(double seconds);

struct Config {
  TextFile file;
  std::vector<Profile> profiles;  // all, the built-in ones included
  // By SKU, the keys that the site has set, such as "stream_floors.copy", and where.
  std::map<std::string, TextMap> profile_sources;
  SiteLimits limits;
  std::optional<double> burn_seconds;
  bool strict = false;

  static Config parse(const TextFile& file);
};

}  // namespace gpuqual
