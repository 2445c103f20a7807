#include "runner/supervisor/setup.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/base/child.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/lists.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual {
namespace {

// Unlike /tmp, /var/tmp outlasts the reboot that a hang can end in.
std::filesystem::path temporary_root() {
  if (getenv("TMPDIR") == nullptr && access("/var/tmp", W_OK) == 0) return "/var/tmp";
  return std::filesystem::temp_directory_path();
}

}  // namespace

std::filesystem::path make_temporary_folder() {
  std::string path = temporary_root() / "gpuqual-run-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot create " + path + "; give --out");
  }
  return path;
}

RunStarted describe_start(const RunOptions& options, const Site& site) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  RunStarted start{.version = GPUQUAL_VERSION,
                   .host = host.data(),
                   .started = fmt::format("{:%FT%TZ}", fmt::gmtime(time(nullptr))),
                   .command = options.command,
                   .level = options.effective_level(),
                   .filter = options.filter,
                   .seed = options.checks.seed,
                   .strict = options.strict,
                   .idle_seconds = options.checks.idle_seconds,
                   .burn_seconds = options.checks.burn_seconds,
                   .config = site.config_file(),
                   .baseline = site.baseline_file()};
  if (const auto node = current_virtual_node()) {
    start.virtual_node = node->name;
    start.virtual_arguments = node->arguments;
  }
  return start;
}

NodeSeen describe_node(const Inventory& node) {
  return {node.gpus, node.amdgpu_parameters, read_text("/proc/cmdline")};
}

Inventory inventory_or_reason(MonitorLink& monitor, const Site& site) {
  try {
    return monitor.inventory(site.profiles());
  } catch (const MonitorTimeout& timeout) {
    return {.why_no_gpus = fmt::format("the driver does not answer: {}", timeout.what()),
            .driver_is_silent = true};
  }
}

std::vector<Gpu> choose_gpus(const Inventory& node, const std::vector<std::string>& names) {
  if (names.empty() || node.gpus.empty()) return node.gpus;
  std::map<int, Gpu> chosen;
  for (const std::string& name : names) {
    // Naming a lost GPU is no mistake of the user's, but a finding.
    if (!node.is_lost(name)) chosen[node.find(name).index] = node.find(name);
  }
  return values_of(chosen);
}

BuildDescription describe_build() {
  Child suites({gpuqual_program("gpuqual-suites"), "--describe"});
  std::string last_line;
  constexpr Seconds kPatience = 60s;
  for (const auto began = Clock::now(); since(began) < kPatience;) {
    const auto line = suites.output().read_line(kPatience);
    if (!line) break;
    if (line->starts_with('{')) return Json::parse(*line);
    last_line = *line;
  }
  throw std::runtime_error("gpuqual-suites does not start: " + last_line);
}

Selection select_checks(const std::vector<CheckSpec>& checks, Level level,
                        const std::string& filter) {
  const size_t dash = std::min(filter.find('-'), filter.size());
  const std::vector<std::string> wanted = split(filter.substr(0, dash), ",: ");
  const std::vector<std::string> excluded = split(filter.substr(dash), ",: -");

  Selection selection{.unmatched_patterns = wanted};
  for (const CheckSpec& check : checks) {
    const auto matches = [&](const std::string& pattern) {
      return names_check(pattern, check.name);
    };
    if (check.level > level) continue;
    if (!wanted.empty() && std::ranges::none_of(wanted, matches)) continue;
    std::erase_if(selection.unmatched_patterns, matches);
    if (std::ranges::none_of(excluded, matches)) selection.checks.push_back(check);
  }
  return selection;
}

std::vector<CheckSpec> require_checks(const std::vector<CheckSpec>& checks, Level level,
                                      const std::string& filter) {
  const Selection selection = select_checks(checks, level, filter);
  if (selection.unmatched_patterns.empty() && !selection.checks.empty()) return selection.checks;
  throw std::invalid_argument(fmt::format(
      "'{}' selects no check{}; see `gpuqual list`",
      selection.unmatched_patterns.empty() ? filter : join(selection.unmatched_patterns),
      level < Level::kStandard ? fmt::format(" at level {}", to_string(level)) : ""));
}

}  // namespace gpuqual
