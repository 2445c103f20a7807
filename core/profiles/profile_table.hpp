// Profiles as TOML: the built-in skus.toml, and a site's changes in the same form.
#pragma once

#include "core/base/toml_table.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

std::vector<std::string> profile_keys();
std::vector<std::string> required_profile_keys();

// Sets the fields that `table` gives, and leaves the others.
void read_profile(const Table& table, Profile& profile);

}  // namespace gpuqual
