// A baseline as TOML that people can read and edit.
#pragma once

#include "core/judge/site/derivation.hpp"

namespace gpuqual {

std::string baseline_text(const Derivation& derivation, const std::vector<RunDigest>& runs);

}  // namespace gpuqual
