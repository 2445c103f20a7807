#include "core/base/utc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

namespace gpuqual {

std::optional<double> parse_utc(const std::string& text) {
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  return static_cast<double>(timegm(&parts));
}

std::string utc_text(double unix_seconds) {
  constexpr double kEndOfYear9999 = 253402300799;
  const int64_t milliseconds = std::llround(1000 * std::clamp(unix_seconds, 0.0, kEndOfYear9999));
  const time_t whole = milliseconds / 1000;
  std::tm parts{};
  gmtime_r(&whole, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", 1900 + parts.tm_year,
                     1 + parts.tm_mon, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     milliseconds % 1000);
}

}  // namespace gpuqual
