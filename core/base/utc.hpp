// Times of day. A run records one, its start, and counts from there on a clock that never steps.
#pragma once

#include <optional>
#include <string>

namespace gpuqual {

// Seconds since 1970 of "2026-01-31T12:00:00Z"; none if the text is anything else.
std::optional<double> parse_utc(const std::string& text);

// "2026-01-31T12:00:00.250Z"
std::string utc_text(double unix_seconds);

}  // namespace gpuqual
