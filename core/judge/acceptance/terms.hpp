// The part of a site's configuration that says what a node must be to be accepted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/judge/site/site_limit.hpp"
#include "core/model/acceptance.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// Any one of them will do. Empty if nothing is pinned.
using Choices = std::vector<std::string>;

struct Pins {
  Choices node;
  std::map<std::string, Choices> versions;  // of kernel, amdgpu, rocm, os and bios
  std::map<std::string, Choices> firmware;
  std::vector<std::string> boot_parameters;  // all are needed; one may be "a=1|b=1"
  std::optional<double> memory_gib;
  std::optional<int> nics;
};

struct AcceptanceTerms {
  Acceptance stated;  // with no readings
  Pins pins;
  SiteLimits named;  // what each requirement names, with its place in the file

  // None if the configuration `top` has no such terms.
  static std::optional<AcceptanceTerms> read(const Table& top, const Profiles& profiles);

  // Throws if a requirement names a check, a figure or a unit that `checks` do not have.
  void require_known(const std::vector<CheckSpec>& checks) const;
};

}  // namespace gpuqual
