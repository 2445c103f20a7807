#include "core/model/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

using OptionText = std::optional<std::string>;

constexpr unsigned kInRepro = kInReproOfChecks | kInReproOfCommand;
constexpr unsigned kInPassedOn = kInCtest | kInFleet;
constexpr unsigned kConditionOfChecks = kInRepeat | kInSuites | kInReproOfChecks | kInPassedOn;

OptionText option_text(bool flag) { return flag ? OptionText("") : std::nullopt; }
OptionText option_text(const std::string& text) {
  return text.empty() ? std::nullopt : OptionText(text);
}
OptionText option_text(const std::filesystem::path& path) { return path.string(); }
OptionText option_text(const std::vector<std::string>& list) {
  return option_text(join(list, ","));
}
OptionText option_text(uint64_t number) { return std::to_string(number); }
OptionText option_text(int number) { return std::to_string(number); }
OptionText option_text(const std::vector<Switch>& settings) {
  return option_text(texts_of(settings, [](Switch setting) { return to_string(setting); }));
}
OptionText option_text(Level level) { return to_string(level); }
OptionText option_text(Xnack mode) { return to_string(mode); }
OptionText option_text(SensorChoice source) { return to_string(source); }

// Never with an exponent, which parse_duration() does not take.
OptionText option_text(double seconds) {
  std::string digits = fmt::format("{:f}", seconds);
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return digits + 's';
}
OptionText option_text(Seconds time) { return option_text(time.count()); }

template <class T>
OptionText option_text(const std::optional<T>& value) {
  return value ? option_text(*value) : std::nullopt;
}

template <class T>
auto& option_field(auto& options, T RunOptions::*field) {
  return options.*field;
}
template <class T>
auto& option_field(auto& options, T CheckOptions::*field) {
  return options.checks.*field;
}

template <class Field, class Parse>
RunOption valued(const char* name, const char* value, Field field, Parse parse, unsigned uses,
                 const char* purpose) {
  return {name,
          value,
          purpose,
          uses,
          [=](RunOptions& options, const std::string& text) {
            option_field(options, field) = parse(text);
          },
          [=](const RunOptions& options) { return option_text(option_field(options, field)); }};
}

template <class Field>
RunOption flag(const char* name, Field field, unsigned uses, const char* purpose) {
  return valued(
      name, "", field, [](const std::string&) { return true; }, uses, purpose);
}

// Absolute, so that a command that repeats a test works from any folder.
RunOption test_source_option(const char* name, const char* value,
                             std::vector<std::string> TestSources::*list, const char* purpose) {
  const auto take = [list](RunOptions& options, const std::string& text) {
    if (text.empty()) throw std::invalid_argument("the name is empty");
    for (const std::string& given : split(text, "\n")) {
      std::error_code ignored;
      const bool is_here =
          given.find('/') != std::string::npos || std::filesystem::exists(given, ignored);
      const std::string path =
          is_here ? std::filesystem::absolute(given).lexically_normal().string() : given;
      std::vector<std::string>& all = options.tests.*list;
      if (std::ranges::count(all, path) == 0) all.push_back(path);
    }
  };
  const auto give = [list](const RunOptions& options) {
    return option_text(join(options.tests.*list, "\n"));
  };
  return {name, value, purpose, kInRepeat | kInReproOfChecks, take, give, /*may_repeat=*/true};
}

RunOption all_gpus_option() {
  return {"--all-gpus",
          "GLOBS",
          "Those of your tests that need every GPU at once",
          kInRepeat | kInReproOfChecks,
          [](RunOptions& options, const std::string& text) { options.tests.all_gpus = text; },
          [](const RunOptions& options) { return option_text(options.tests.all_gpus); }};
}

RunOption idle_option(unsigned uses) {
  const auto take = [](RunOptions& options, const std::string& text) {
    options.idle_gaps = parse_idle_gaps(text);
    options.checks.idle_seconds = options.idle_gaps.back();
    if (options.idle_gaps.size() == 1) options.idle_gaps.clear();
  };
  const auto give = [](const RunOptions& options) {
    if (options.idle_gaps.empty()) return option_text(options.checks.idle_seconds);
    return option_text(texts_of(options.idle_gaps, [](double gap) { return *option_text(gap); }));
  };
  return {"--idle", "TIME,...", "Let the GPU idle this long before each check; once for each time",
          uses,     take,       give};
}

RunOption ignore_process_option() {
  return {.name = "--ignore-process",
          .value = "NAME,PID",
          .purpose = "These processes do not make a GPU busy; may be repeated",
          .uses = kInRepeat | kInReproOfChecks | kInPassedOn,
          .take =
              [](RunOptions& options, const std::string& text) {
                std::vector<std::string>& all = options.ignored_processes;
                for (const std::string& name : parse_process_list(text)) {
                  if (std::ranges::count(all, name) == 0) all.push_back(name);
                }
              },
          .give = [](const RunOptions& options) { return option_text(options.ignored_processes); },
          .may_repeat = true};
}

}  // namespace

const std::vector<RunOption>& run_option_table() {
  constexpr std::identity kAsTyped;
  constexpr auto kBurnSeconds = [](const std::string& text) { return parse_burn(text).count(); };
  static const std::vector<RunOption> kTable = {
      valued("--level", "health|quick|standard|soak", &RunOptions::level, parse_level,
             kInReproOfChecks | kInFleet, "How much to check (default: quick)"),
      valued("--duration", "TIME", &RunOptions::duration, parse_duration, kInRepro | kInFleet,
             "Repeat with fresh seeds for this long, such as 8h"),
      valued("--filter", "GLOBS", &RunOptions::filter, kAsTyped,
             kInRepeat | kInReproOfChecks | kInFleet,
             "Only these checks, such as 'Copy.*,Bandwidth.*,-*.Dot'"),
      test_source_option("--suite", "PROGRAM", &TestSources::suites,
                         "Run each test of this GoogleTest program; may be repeated"),
      test_source_option("--ctest", "DIR", &TestSources::ctest_folders,
                         "Run each test of this CMake build; may be repeated"),
      all_gpus_option(),
      valued("--gpus", "LIST", &CheckOptions::gpus, parse_gpu_list,
             kInRepeat | kInSuites | kInRepro | kInFleet,
             "Numbers, ranges or PCI addresses (default: all)"),
      valued("--xnack", "on|off|both", &CheckOptions::xnack, parse_xnack,
             kInRepeat | kInSuites | kInRepro | kInFleet, "The XNACK mode (default: both)"),
      valued("--seed", "N", &CheckOptions::seed, parse_seed, kConditionOfChecks,
             "Of all inputs (default: a fresh one)"),
      valued("--timeout", "TIME", &RunOptions::timeout, parse_timeout,
             kInRepeat | kInRepro | kInPassedOn,
             "A step that takes longer is a hang (default: 30s)"),
      idle_option(kConditionOfChecks | kInReproOfCommand),
      valued("--switch", "LIST", &RunOptions::switches, parse_switches, kInRepeat,
             "Also run your tests while these change: level, clock, cap"),
      valued("--repeat", "N", &RunOptions::repeat, parse_repeat, kInFleet,
             "Run everything but the passive checks this often"),
      valued("--burn", "TIME", &CheckOptions::burn_seconds, kBurnSeconds, kConditionOfChecks,
             "How long the burn loads the GPUs"),
      valued("--expect", "NODE", &RunOptions::expect, kAsTyped, kInPassedOn,
             "Fail unless the node is this one, such as 4xmi250"),
      valued("--config", "FILE", &RunOptions::config, kAsTyped, kConditionOfChecks,
             "The site's profiles and limits, in TOML"),
      valued("--baseline", "FILE", &RunOptions::baseline, kAsTyped, kConditionOfChecks,
             "Fail a GPU that is behind this baseline"),
      valued("--sensors", "auto|rocm-smi|amd-smi|sysfs", &RunOptions::sensors, parse_sensors,
             kInRepeat | kInReproOfChecks | kInPassedOn,
             "Where to read clocks, power and heat (default: auto)"),
      ignore_process_option(),
      valued("--out", "DIR", &RunOptions::out, parse_folder, kInRepro, "Write the reports here"),
      flag("--allow-power-control", &CheckOptions::allow_power_control, kConditionOfChecks,
           "Also change clocks and power caps, and put them back"),
      flag("--allow-oversubscription", &CheckOptions::allow_oversubscription, kConditionOfChecks,
           "Also use more unified memory than the GPU has"),
      flag("--strict", &RunOptions::strict, kInRepeat | kInReproOfChecks | kInPassedOn,
           "Turn warnings into failures"),
      flag("--hold", &RunOptions::hold, kInRepro,
           "Leave the first hung process alive for a debugger"),
      flag("--quiet", &RunOptions::quiet, 0, "Print only the last line, with the verdict"),
      flag("--json", &RunOptions::json, 0, "Print report.json, and send the text to stderr"),
  };
  return kTable;
}

const RunOption* find_run_option(const std::string& name) {
  const auto found = std::ranges::find(run_option_table(), name, &RunOption::name);
  return found == run_option_table().end() ? nullptr : &*found;
}

std::vector<std::string> run_arguments(const RunOptions& options) {
  std::vector<std::string> words = {"run"};
  for (const RunOption& option : run_option_table()) {
    const OptionText text = option.give(options);
    // Only the seed has no default: left out, it would be a fresh one.
    if (!text || (text == option.give({}) && option.name != "--seed")) continue;
    for (const std::string& value : option.may_repeat ? split(*text, "\n") : std::vector{*text}) {
      words.push_back(option.name);
      if (!option.value.empty()) words.push_back(value);
    }
  }
  if (!options.tests.command.empty()) words.emplace_back("--");
  words.insert(words.end(), options.tests.command.begin(), options.tests.command.end());
  return words;
}

RunOptions options_to_repeat(const RunOptions& whole, const Case& which, uint64_t seed) {
  RunOptions alone;
  for (const RunOption& option : run_option_table()) {
    const OptionText text = option.give(whole);
    if (text && (option.uses & kInRepeat) != 0) option.take(alone, *text);
  }
  alone.filter = which.check;
  if (which.gpu) alone.checks.gpus = {std::to_string(*which.gpu)};
  alone.checks.xnack = which.xnack;
  alone.checks.seed = seed;
  alone.tests.command = whole.tests.command;
  if (const std::optional<Condition>& condition = which.condition) {
    alone.idle_gaps.clear();
    alone.switches.clear();
    if (condition->idle_seconds > 0 || alone.checks.idle_seconds)
      alone.checks.idle_seconds = condition->idle_seconds;
    if (condition->switched) alone.switches = {*condition->switched};
  }
  return alone;
}

}  // namespace gpuqual
