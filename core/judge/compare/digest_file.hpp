// digest.json: a run's digest beside its events.jsonl, of which it is about a hundredth. It only
// saves time: whatever is amiss with it, the journal is read instead.
#pragma once

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// Writes nothing for a run that has not ended, since its journal may still grow.
void write_digest_file(const Run& run, const std::filesystem::path& folder);

// None unless it is whole, and was made from the journal that is there now.
std::optional<RunDigest> read_digest_file(const std::filesystem::path& folder);

}  // namespace gpuqual
