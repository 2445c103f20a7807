#include "core/base/clock.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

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

}  // namespace gpuqual
