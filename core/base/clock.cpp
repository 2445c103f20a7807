#include "core/base/clock.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <ctime>
#include <map>

#include "core/base/text.hpp"

namespace gpuqual {

Seconds parse_duration(const std::string& text) {
  static const RE2 kPart(R"(\s*(\d+(?:\.\d+)?)\s*(ms|s|min|m|h|d|$))");
  static const std::map<std::string, double> kUnits = {
      {"ms", 1e-3}, {"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string lower = lower_case(trimmed(text));
  re2::StringPiece rest(lower);
  double total = 0;
  double number = 0;
  std::string unit;
  while (RE2::Consume(&rest, kPart, &number, &unit)) total += number * kUnits.at(unit);
  if (lower.empty() || !rest.empty() || total > 3650 * kUnits.at("d")) {
    throw std::invalid_argument(fmt::format("'{}' is not a time such as 90s, 10m or 1h30m", text));
  }
  return Seconds(total);
}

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
