#include "runner/supervisor/setup.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/child.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/lists.hpp"
#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/node/identity.hpp"
#include "core/node/locked_record.hpp"
#include "core/node/slurm_job.hpp"
#include "runner/supervisor/memory_watch.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual {
namespace {

// Unlike /tmp, /var/tmp outlasts the reboot that a hang can end in.
std::filesystem::path temporary_root() {
  const char* chosen = getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

std::filesystem::path make_temporary_folder() {
  std::string path = temporary_root() / "gpuqual-run-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot create " + path + "; give --out, or another TMPDIR");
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
  if (const std::string boot = boot_id(); !boot.empty()) start.boot_id = boot;
  // In a hunt, the duration is that of all trials together.
  if (!options.arguments.empty()) start.planned_seconds = options.effective_duration().count();
  start.arguments = options.arguments;
  std::error_code removed;
  start.directory = std::filesystem::current_path(removed);
  if (const auto node = current_virtual_node()) {
    start.virtual_node = node->name;
    start.virtual_arguments = node->arguments;
  }
  return start;
}

NodeSeen describe_node(const Inventory& node) {
  return {.gpus = node.gpus,
          .amdgpu_parameters = node.amdgpu_parameters,
          .kernel_command_line = read_text("/proc/cmdline"),
          .host = read_host_facts(),
          .unsupported = node.unsupported};
}

Inventory inventory_with_memory(MonitorLink& monitor, const Site& site) {
  Inventory node = monitor.inventory(site.profiles());
  std::optional<NodeMemory> memory;
  try {
    memory = memory_file_here().read();
  } catch (const std::runtime_error&) {
    return node;  // Ras.EarlierErrors reports it
  }
  if (!memory) return node;
  const std::vector<AbsentGpu> gone = memory->meet(node, boot_id(), unix_seconds_now());
  if (gone.empty()) return node;
  node.absent.insert(node.absent.end(), gone.begin(), gone.end());
  node.number_gpus();
  monitor.call(std::nullopt, request::AdoptInventory{.node = node});
  return node;
}

Inventory inventory_or_reason(MonitorLink& monitor, const Site& site) {
  try {
    return inventory_with_memory(monitor, site);
  } catch (const MonitorTimeout& timeout) {
    return {.why_no_gpus = fmt::format("the driver does not answer: {}", timeout.what()),
            .driver_is_silent = true};
  }
}

std::vector<Gpu> choose_gpus(const Inventory& node, const std::vector<std::string>& names) {
  if (names.empty() && is_in_slurm_job()) return gpus_of_slurm_job(node);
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

namespace {

struct Filter {
  std::vector<std::string> wanted;
  std::vector<std::string> excluded;
};

Filter parse_filter(const std::string& text) {
  const size_t dash = std::min(text.find('-'), text.size());
  return {split(text.substr(0, dash), ",: "), split(text.substr(dash), ",: -")};
}

std::optional<std::string> why_selects_nothing(const std::string& pattern,
                                               const std::vector<CheckSpec>& checks, Level level) {
  std::optional<Level> lowest;
  std::set<std::string> names;
  for (const CheckSpec& check : checks) {
    if (names_check(pattern, check.name))
      lowest = std::min(lowest.value_or(check.level), check.level);
    names.insert(pattern.find('.') == std::string::npos || pattern.ends_with(".*")
                     ? suite_of(check.name) + (pattern.ends_with(".*") ? ".*" : "")
                     : check.name);
  }
  if (!lowest) return unknown_name("check", pattern, {names.begin(), names.end()});
  if (*lowest <= level) return std::nullopt;
  return fmt::format("'{}' needs level {}, and this is level {}", pattern, to_string(*lowest),
                     to_string(level));
}

}  // namespace

std::vector<CheckSpec> select_checks(std::vector<CheckSpec> checks, Level level,
                                     const std::string& filter) {
  const Filter patterns = parse_filter(filter);
  std::erase_if(checks, [&](const CheckSpec& check) {
    const auto matches = [&](const std::string& pattern) {
      return names_check(pattern, check.name);
    };
    return check.level > level || std::ranges::any_of(patterns.excluded, matches) ||
           (!patterns.wanted.empty() && std::ranges::none_of(patterns.wanted, matches));
  });
  return checks;
}

std::vector<CheckSpec> require_checks(const std::vector<CheckSpec>& checks, Level level,
                                      const std::string& filter) {
  const Filter patterns = parse_filter(filter);
  std::vector<std::string> mistakes;
  const auto try_all = [&](const std::vector<std::string>& some, Level up_to) {
    for (const std::string& pattern : some) {
      if (const auto why = why_selects_nothing(pattern, checks, up_to)) mistakes.push_back(*why);
    }
  };
  try_all(patterns.wanted, level);
  try_all(patterns.excluded, Level::kSoak);  // one filter may serve all levels
  std::vector<CheckSpec> selected = select_checks(checks, level, filter);
  if (mistakes.empty() && !selected.empty()) return selected;
  throw std::invalid_argument(
      fmt::format("--filter: {} (`gpuqual list` has the checks)",
                  mistakes.empty() ? "'" + filter + "' selects no check" : join(mistakes, "; ")));
}

}  // namespace gpuqual
