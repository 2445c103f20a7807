#include "runner/supervisor/options.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/site/config.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual {

Level RunOptions::effective_level() const {
  if (level) return *level;
  if (duration) return Level::kSoak;
  return filter.empty() ? Level::kQuick : Level::kStandard;
}

std::vector<std::string> RunOptions::repeat_arguments(const Case& which, uint64_t seed) const {
  std::vector<std::string> words = {"run", "--filter", which.check};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  if (which.gpu) add({"--gpus", std::to_string(*which.gpu)});
  if (!which.gpu && !checks.gpus.empty()) add({"--gpus", join(checks.gpus, ",")});
  if (which.xnack) add({"--xnack", to_string(*which.xnack)});
  add({"--seed", std::to_string(seed)});
  if (checks.idle_seconds) add({"--idle", fmt::format("{}s", *checks.idle_seconds)});
  if (checks.burn_seconds) add({"--burn", fmt::format("{}s", *checks.burn_seconds)});
  if (checks.config) add({"--config", *checks.config});
  if (checks.baseline) add({"--baseline", *checks.baseline});
  if (checks.allow_power_control) add({"--allow-power-control"});
  if (checks.allow_oversubscription) add({"--allow-oversubscription"});
  if (strict) add({"--strict"});
  return words;
}

std::string RunOptions::repeat_command(const Case& which, uint64_t seed) const {
  return "gpuqual " + shell_command(with_virtual_option(repeat_arguments(which, seed)));
}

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

Seconds parse_timeout(const std::string& text) {
  const Seconds timeout = parse_duration(text);
  if (timeout < 1s)
    throw std::invalid_argument("under a second, healthy steps would count as hangs");
  return timeout;
}

Seconds parse_burn(const std::string& text) {
  const Seconds length = parse_duration(text);
  require_burn_length(length.count());
  return length;
}

std::filesystem::path parse_folder(const std::string& text) {
  if (text.empty()) throw std::invalid_argument("the folder's name is empty");
  return text;
}

std::vector<std::string> parse_gpu_list(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& item : split(text, ", ")) {
    int first = 0;
    int last = 0;
    if (!RE2::FullMatch(item, R"((\d{1,3})-(\d{1,3}))", &first, &last) || last < first) {
      names.push_back(item);
      continue;
    }
    for (int index = first; index <= last; ++index) names.push_back(std::to_string(index));
  }
  // An unset shell variable must not quietly mean every GPU.
  if (names.empty()) throw std::invalid_argument("the list is empty; write it like 0,2-3");
  return names;
}

std::vector<Xnack> parse_modes(const std::string& text) {
  const std::string mode = lower_case(text);
  if (mode == "both") return {Xnack::kOff, Xnack::kOn};
  if (mode == "on" || mode == "off") return {Json(mode).get<Xnack>()};
  throw std::invalid_argument(fmt::format("unknown mode '{}'; choose from on, off, both", text));
}

Level parse_level(const std::string& text) { return Json(text); }

uint64_t parse_seed(const std::string& text) {
  if (const auto seed = parse_number(text)) return *seed;
  throw std::invalid_argument(fmt::format("'{}' is not a whole number from 0 to 2^64 - 1", text));
}

}  // namespace gpuqual
