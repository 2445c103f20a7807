#include "core/judge/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/model/inventory.hpp"

namespace gpuqual {
namespace {

bool is_particular_to_host(std::string_view parameter) {
  constexpr std::array<std::string_view, 11> kNames = {
      "BOOT_IMAGE",    "BOOTIF", "initrd",   "root",   "nfsroot",           "resume",
      "resume_offset", "ip",     "hostname", "ostree", "systemd.machine_id"};
  return std::ranges::count(kNames, parameter) > 0 || parameter.starts_with("rd.");
}

// As the kernel splits them: at white space outside double quotes.
std::vector<std::string> words_of_command_line(std::string_view line) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

GPUQUAL_ENUM_NAMES(Deviation, "deviation", "slower", "grown", "failing", "warning", "faster",
                   "recovered")

double FigureGap::lag() const { return lag_of(value, reference, key->better); }

bool RunComparison::found_something() const {
  return !outliers.empty() || !problems.empty() || !odd_settings.empty();
}

int RunComparison::exit_code() const {
  if (found_something()) return 1;
  return results_compared > 0 ? 0 : kExitBadInput;
}

std::optional<NodeProblem> problem_of_verdict(const RunDigest& run) {
  if (run.verdict == Verdict::kPass) return std::nullopt;
  const char* kind = run.verdict == Verdict::kFail ? "failed-node"
                     : run.finished                ? "inconclusive-run"
                                                   : "unfinished-run";
  return NodeProblem{{&run}, kind, run.reason};
}

std::string kind_of(const NodeSeen& node) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : node.gpus) ++counts[kind_of(gpu)];
  const auto parts = texts_of(counts, [&](const auto& kind, const auto& count) {
    return fmt::format("{} x {}", count, kind);
  });
  return parts.empty() ? "no GPU" : join(parts, " and ");
}

TextMap software_of(const RunDigest& run) {
  TextMap software = {{"gpuqual version", run.start.version}};
  for (const auto& [name, version] : run.versions)
    software[name == kSensorSourceKey ? "source of readings" : name + " version"] = version;
  for (const auto& [name, value] : run.node.amdgpu_parameters) software["amdgpu." + name] = value;
  return software;
}

std::optional<TextMap> kernel_parameters_of(const RunDigest& run) {
  if (!run.node.kernel_command_line) return std::nullopt;
  TextMap parameters;
  for (const std::string& word : words_of_command_line(*run.node.kernel_command_line)) {
    const size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    // The kernel takes the two for the same.
    std::ranges::replace(name, '-', '_');
    if (is_particular_to_host(name)) continue;
    std::string& values = parameters["kernel parameter " + name];
    if (!values.empty()) values += ' ';
    values += equals == std::string::npos ? "given" : word.substr(equals + 1);
  }
  return parameters;
}

TextMap firmware_of(const Gpu& gpu) {
  TextMap firmware;
  for (const auto& [name, version] : gpu.firmware) firmware["firmware " + name] = version;
  return firmware;
}

TextMap circumstances_of(const RunDigest& run) {
  const RunStarted& start = run.start;
  const auto time = [](std::optional<double> seconds) {
    return seconds ? fmt::format("{:g} s", *seconds) : kParameterAbsent;
  };
  const auto file = [](const std::optional<TextFile>& given) {
    return given ? fmt::format("{} (hash {})", given->path, given->text) : kParameterAbsent;
  };
  TextMap circumstances = {
      {"--level", to_string(start.level)},  {"--strict", start.strict ? "given" : kParameterAbsent},
      {"--idle", time(start.idle_seconds)}, {"--burn", time(start.burn_seconds)},
      {"--config", file(start.config)},     {"--baseline", file(start.baseline)}};
  if (start.virtual_node) {
    circumstances["--virtual"] =
        trimmed(*start.virtual_node + ' ' + shell_command(start.virtual_arguments));
  }
  return circumstances;
}

}  // namespace gpuqual
