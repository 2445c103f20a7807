#include "core/model/run_options.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>
#include <set>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"

namespace gpuqual {

Level RunOptions::effective_level() const {
  if (level) return *level;
  if (!tests.empty()) return Level::kHealth;
  if (duration) return Level::kSoak;
  return filter.empty() ? Level::kQuick : Level::kStandard;
}

Seconds RunOptions::effective_duration() const {
  return duration.value_or(level == Level::kSoak ? 1h : 0h);
}

std::vector<Xnack> RunOptions::modes() const {
  return checks.xnack ? std::vector{*checks.xnack} : std::vector{Xnack::kOff, Xnack::kOn};
}

std::vector<Condition> RunOptions::conditions() const {
  std::vector<Condition> all;
  all.reserve(idle_gaps.size() + switches.size() + 1);
  for (const double gap : idle_gaps) all.push_back({.idle_seconds = gap});
  if (all.empty()) all.push_back({.idle_seconds = checks.idle_seconds.value_or(0)});
  for (const Switch setting : switches) all.push_back({.switched = setting});
  return all;
}

uint64_t fresh_seed() { return std::random_device()() % 1'000'000'000; }

Seconds parse_timeout(const std::string& text) {
  const Seconds timeout = parse_duration(text);
  if (timeout < 1s)
    throw std::invalid_argument("under a second, healthy steps would count as hangs");
  return timeout;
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

std::vector<double> parse_idle_gaps(const std::string& text) {
  std::set<double> gaps;
  for (const std::string& item : split(text, ","))
    gaps.insert(parse_duration(trimmed(item)).count());
  if (gaps.empty()) throw std::invalid_argument("the list is empty; write it like 0,6s");
  return {gaps.begin(), gaps.end()};
}

std::vector<Switch> parse_switches(const std::string& text) {
  std::set<Switch> settings;
  for (const std::string& item : split(text, ", ")) settings.insert(Json(item).get<Switch>());
  if (settings.empty()) throw std::invalid_argument("the list is empty; write it like level,cap");
  return {settings.begin(), settings.end()};
}

int parse_repeat(const std::string& text) {
  constexpr uint64_t kMostRounds = 1'000'000;
  const uint64_t rounds = parse_number(text).value_or(0);
  if (rounds >= 1 && rounds <= kMostRounds) return static_cast<int>(rounds);
  throw std::invalid_argument(
      fmt::format("'{}' is not a whole number from 1 to {}", text, kMostRounds));
}

Level parse_level(const std::string& text) { return Json(text); }

uint64_t parse_seed(const std::string& text) {
  if (const auto seed = parse_number(text)) return *seed;
  throw std::invalid_argument(fmt::format("'{}' is not a whole number from 0 to 2^64 - 1", text));
}

SensorChoice parse_sensors(const std::string& text) { return Json(text); }

std::vector<std::string> parse_process_list(const std::string& text) {
  std::vector<std::string> names = texts_of(split(text, ","), trimmed);
  std::erase(names, "");
  if (names.empty()) throw std::invalid_argument("the name is empty; write it like rdcd or 4711");
  return names;
}

Seconds parse_burn(const std::string& text) {
  const Seconds length = parse_duration(text);
  if (length < kShortestBurn || length > kLongestBurn)
    throw std::invalid_argument("a burn lasts from 1 s to 24 h");
  return length;
}

std::optional<Xnack> parse_xnack(const std::string& text) {
  constexpr std::array<std::optional<Xnack>, 3> kModes = {Xnack::kOn, Xnack::kOff, std::nullopt};
  return kModes.at(index_of_name("mode", text, {"on", "off", "both"}));
}

GPUQUAL_ENUM_NAMES(Budget, "budget", "full", "small")
GPUQUAL_ENUM_NAMES(SensorChoice, "source", "auto", "rocm-smi", "amd-smi", "sysfs")
GPUQUAL_JSON_FIELDS(CheckOptions, gpus, xnack, seed, budget, allow_power_control,
                    allow_oversubscription, idle_seconds, burn_seconds)

}  // namespace gpuqual
