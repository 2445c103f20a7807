#include "core/judge/acceptance/pins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// The kernel keeps about 2% for itself. One module in 32 is 3% more.
constexpr double kLeastUsableShareOfMemory = 0.97;

// 6, 3 and 2 of "6.3.2-66"; empty if it does not begin with a number.
std::vector<uint64_t> leading_numbers(const std::string& version) {
  if (version.starts_with("0x")) {
    const auto whole = parse_number(version);
    return whole ? std::vector{*whole} : std::vector<uint64_t>();
  }
  std::vector<uint64_t> numbers;
  for (const std::string& part :
       split(version.substr(0, version.find_first_not_of("0123456789.-")), ".-")) {
    numbers.push_back(std::strtoull(part.c_str(), nullptr, 10));
  }
  return numbers;
}

std::string parameter_name(const std::string& parameter) {
  std::string name = parameter.substr(0, parameter.find('='));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::string> parameter_values(const std::string& parameter) {
  const size_t sign = parameter.find('=');
  return sign == std::string::npos ? std::vector<std::string>()
                                   : split(parameter.substr(sign + 1), ",\"");
}

PinReading version_reading(const std::string& name, const Choices& choices,
                           const std::optional<std::string>& found, std::optional<int> gpu = {}) {
  const auto fits = [&](const std::string& wanted) { return fits_version(wanted, *found); };
  return {name, join(choices, " or "), gpu, found, found && std::ranges::any_of(choices, fits)};
}

std::optional<std::string> text_under(const TextMap& texts, const std::string& key) {
  const auto found = texts.find(key);
  return found == texts.end() || found->second.empty() ? std::nullopt
                                                       : std::optional(found->second);
}

PinReading node_reading(const Choices& choices, const NodeSeen& node, const Profiles& profiles) {
  PinReading reading{"Node", join(choices, " or ")};
  for (const std::string& choice : choices) {
    const NodeName wanted = NodeName::parse(choice, profiles);
    if (!wanted.mismatch(node.gpus)) return {reading.name, reading.wanted, {}, choice, true};
  }
  reading.found = describe_packages(node.gpus);
  return reading;
}

PinReading boot_reading(const std::string& wanted, const std::optional<std::string>& line) {
  const std::vector<std::string> choices = split(wanted, "|");
  PinReading reading{"Boot parameter " + join(choices, " or "), "present"};
  if (!line) return reading;
  reading.is_met = std::ranges::any_of(
      choices, [&](const std::string& choice) { return has_boot_parameter(*line, choice); });
  reading.found = reading.is_met ? "present" : "missing";
  return reading;
}

std::vector<PinReading> read_pinned(const Pins& pins, const NodeAtStart& node,
                                    const Profiles& profiles) {
  const HostFacts& host = node.seen.host;
  std::vector<PinReading> readings;
  if (!pins.node.empty()) readings.push_back(node_reading(pins.node, node.seen, profiles));
  TextMap versions = node.versions;
  versions["os"] = host.os.value_or("");
  versions["bios"] = host.bios.value_or("");
  const TextMap names = {{"kernel", "Kernel"},
                         {"amdgpu", "amdgpu driver"},
                         {"rocm", "ROCm"},
                         {"os", "OS"},
                         {"bios", "BIOS"}};
  for (const auto& [key, choices] : pins.versions)
    readings.push_back(version_reading(names.at(key), choices, text_under(versions, key)));
  for (const std::string& wanted : pins.boot_parameters)
    readings.push_back(boot_reading(wanted, node.seen.kernel_command_line));
  if (pins.memory_gib) {
    PinReading& memory = readings.emplace_back(
        PinReading{"Host memory", fmt::format("at least {:g} GiB fitted", *pins.memory_gib)});
    const double gibibytes = static_cast<double>(host.memory_bytes.value_or(0)) / (1 << 30);
    if (host.memory_bytes) memory.found = fmt::format("{:.1f} GiB usable", gibibytes);
    memory.is_met = gibibytes >= kLeastUsableShareOfMemory * *pins.memory_gib;
  }
  if (pins.nics) {
    readings.push_back({"Count of RDMA NICs", fmt::format("at least {}", *pins.nics), std::nullopt,
                        host.nics ? std::optional(std::to_string(*host.nics)) : std::nullopt,
                        host.nics >= pins.nics});
  }
  for (const auto& [part, choices] : pins.firmware) {
    for (const Gpu& gpu : node.tested) {
      readings.push_back(
          version_reading("Firmware " + part, choices, text_under(gpu.firmware, part), gpu.index));
    }
  }
  return readings;
}

}  // namespace

bool is_well_formed_pin(const std::string& wanted) {
  if (wanted.starts_with(">=")) return !leading_numbers(trimmed(wanted.substr(2))).empty();
  return wanted.find_first_of("<>=") != 0;
}

bool fits_version(const std::string& wanted, const std::string& found) {
  if (wanted.starts_with(">=")) {
    std::vector<uint64_t> has = leading_numbers(found);
    const std::vector<uint64_t> least = leading_numbers(trimmed(wanted.substr(2)));
    if (has.empty()) return false;
    has.resize(std::max(has.size(), least.size()));
    return !std::ranges::lexicographical_compare(has, least);
  }
  if (const auto number = parse_number(lower_case(wanted)); number && number == parse_number(found))
    return true;
  return glob_matches(wanted, found) || glob_matches(wanted + "[-.+ ]*", found);
}

bool has_boot_parameter(const std::string& command_line, const std::string& wanted) {
  const std::string name = parameter_name(wanted);
  // Of most parameters the last counts. These add up.
  const bool adds_up = name == "pci" || name == "modprobe.blacklist" || name == "console";
  std::optional<std::vector<std::string>> values;
  for (const std::string& given : split(command_line, " \t\n")) {
    if (given == "--") break;  // the rest is for init
    if (parameter_name(given) != name) continue;
    if (!values || !adds_up) values.emplace();
    for (const std::string& value : parameter_values(given)) {
      const auto is_replaced = [&](const std::string& earlier) {
        return parameter_name(earlier) == parameter_name(value);  // as realloc=off by realloc=on
      };
      std::erase_if(*values, is_replaced);
      values->push_back(value);
    }
  }
  return values && std::ranges::all_of(parameter_values(wanted), [&](const std::string& value) {
           return std::ranges::count(*values, value) > 0;
         });
}

std::vector<EventBody> judge_pins(const Site& site, const NodeAtStart& node,
                                  const std::vector<CheckSpec>& checks, const Run& run) {
  if (!site.config || !site.config->acceptance) return {};
  Acceptance acceptance = site.config->acceptance->stated;
  acceptance.pins = read_pinned(site.config->acceptance->pins, node, site.profiles());
  for (Requirement& requirement : acceptance.requirements) {
    for (const CheckSpec& spec : checks) {
      const auto names_it = [&](const std::string& pattern) {
        return names_check(pattern, spec.name) &&
               (!requirement.measurement ||
                SiteLimit{.measurement = requirement.measurement}.fits(spec));
      };
      if (std::ranges::any_of(split(requirement.check, ", "), names_it))
        requirement.checks.push_back(spec.name);
    }
  }

  std::map<std::optional<int>, std::vector<std::string>> differences;
  std::vector<std::string> unread;
  for (const PinReading& pin : acceptance.pins) {
    if (pin.is_met) continue;
    if (pin.found) {
      differences[pin.gpu].push_back(
          fmt::format("{} is {}, and must be {}", pin.name, *pin.found, pin.wanted));
    } else if (std::ranges::count(unread, pin.name) == 0) {
      unread.push_back(pin.name);
    }
  }
  std::vector<EventBody> events = {acceptance};
  for (const auto& [gpu, lines] : differences) {
    const auto pci = gpu ? std::optional(node.seen.find(*gpu)->pci) : std::nullopt;
    events.emplace_back(make_finding(kind::kNotAsPinned, pci, join(lines, "\n")));
  }
  if (!unread.empty() &&
      std::ranges::count(run.findings, std::string(kind::kPinUnread), &Finding::kind) == 0) {
    const std::string message = "pinned, but cannot be read: " + join(unread);
    events.emplace_back(Result{{"Pins"}, Status::kBlocked, message});
    events.emplace_back(make_finding(kind::kPinUnread, std::nullopt, message));
  }
  return events;
}

}  // namespace gpuqual
