// From the launcher's arguments to a NodeConfig.
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "emulator/node/config.hpp"
#include "emulator/node/text.hpp"

namespace gpuqual::vnode {
namespace {

template <class Table>
std::string names_in(const Table& table, std::string list = "") {
  for (const auto& row : table) list += fmt::format("{}{}", list.empty() ? "" : ", ", row.name);
  return list;
}

std::pair<std::string, std::string> cut_at(const std::string& text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string::npos ? "" : text.substr(at + 1)};
}

void parse_hardware(const std::string& given, NodeConfig& config) {
  std::string name = lower_case(given);
  std::optional<int64_t> packages = 1;
  if (const size_t digits = name.find_first_not_of("-0123456789");
      digits > 0 && digits != std::string::npos && name[digits] == 'x') {
    packages = parse_integer(name.substr(0, digits));
    name.erase(0, digits + 1);
  }
  const auto sku = std::ranges::find(skus(), name, &Sku::name);
  if (sku == skus().end()) {
    reject("unknown node '{}': write [Nx]SKU, where SKU is one of {}", given, names_in(skus()));
  }
  const int most = kMaxDevices / static_cast<int>(sku->dies);
  if (!packages || *packages < 1 || *packages > most) {
    reject("bad node '{}': a node has 1 to {} packages of {}", given, most, sku->name);
  }
  config.sku_index = sku - skus().begin();
  config.packages = static_cast<int>(*packages);
}

void parse_driver_version(const std::string& text, NodeConfig& config) {
  const bool numeric = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  if (text != "none" && (!numeric || text.size() >= config.driver_version.size())) {
    reject("bad driver version '{}': write one such as 6.3.6, or none", text);
  }
  config.driver_version = {};
  if (numeric) std::ranges::copy(text, config.driver_version.begin());
}

void parse_partition_mode(const std::string& text, NodeConfig& config) {
  const Sku& sku = config.sku();
  if (!sku.is(Generation::kMi300)) reject("{} has no partition modes", sku.name);
  std::string choices;
  for (int mode = 0; mode < std::ssize(kPartitionModes); ++mode) {
    const std::string name = lower_case(std::string(kPartitionModes.at(mode)));
    const int partitions = name == "cpx" ? static_cast<int>(sku.xcds) : mode + 1;
    if (sku.xcds % partitions != 0 || (name == "dpx" && sku.xcds % 4 != 0)) continue;
    choices += fmt::format("{}{} ({})", mode > 0 ? ", " : "", name, mode);
    if (text != name && parse_integer(text) != mode) continue;
    config.parameters.set("user_partt_mode", mode);
    config.partitions = partitions;
    if (config.gpu_count() <= kMaxGpus) return;
    reject("{} in {} would be {} GPUs; a node has at most {}", config.name(), name,
           config.gpu_count(), kMaxGpus);
  }
  reject("bad partition mode '{}': {} has {}", text, sku.name, choices);
}

void parse_parameter(const std::string& given, NodeConfig& config) {
  const auto [name, text] = cut_at(lower_case(given), '=');
  if (name == "version") return parse_driver_version(text, config);
  if (name == "user_partt_mode") return parse_partition_mode(text, config);
  const auto type = std::ranges::find(parameter_types(), name, &ParameterType::name);
  if (type == parameter_types().end()) {
    reject("unknown driver parameter '{}'; there are {}", name,
           names_in(parameter_types(), "version"));
  }
  const std::optional<int64_t> value = parse_integer(text);
  if (!value || *value < type->least || *value > type->most) {
    reject("bad driver parameter '{}': {} is a whole number from {} to {}", given, name,
           type->least, type->most);
  }
  config.parameters.set(name, *value);
}

int parse_gpu(const std::string& text, const NodeConfig& config) {
  std::string choices;
  for (int gpu = 0; gpu < config.gpu_count(); ++gpu) {
    PciAddress place = config.pci(gpu);
    place.function = gpu % config.partitions;
    const std::string address = place.text();
    if (parse_integer(text) == gpu || text == address || "0000:" + text == address) return gpu;
    choices += fmt::format("{}{} ({})", gpu > 0 ? ", " : "", gpu, address);
  }
  reject("there is no GPU '{}' in {}; it has {}", text, config.name(), choices);
}

double parse_value(const std::string& text, const FaultType& type, const FaultKey& key) {
  std::optional<double> value = parse_integer(text);
  if (!value && !key.whole) {
    double real = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), real);
    if (error == std::errc{} && stop == text.data() + text.size()) value = real;
  }
  if (!value || !(*value >= key.least && *value <= key.most)) {
    reject("{}: {} is '{}'; it must be a {}number from {} to {}", type.name, key.name, text,
           key.whole ? "whole " : "", key.least, key.most);
  }
  return *value;
}

Fault parse_fault(const std::string& given, const NodeConfig& config) {
  const auto [name, settings] = cut_at(lower_case(given), ':');
  const auto type = std::ranges::find(fault_types(), name, &FaultType::name);
  if (type == fault_types().end()) {
    reject("unknown fault '{}'; the faults are {}", name, names_in(fault_types()));
  }
  Fault fault{.kind = type->kind};
  std::ranges::transform(type->keys, fault.values.begin(), &FaultKey::preset);
  type->preset_op.copy(fault.op.data(), fault.op.size() - 1);
  const bool has_op = !type->preset_op.empty();
  std::set<std::string> seen;
  for (const std::string& setting : split(settings, ", ")) {
    const auto [key_name, text] = cut_at(setting, '=');
    if (type->node_wide()) reject("{} is node-wide and has no keys, so no '{}'", name, key_name);
    if (!seen.insert(key_name).second) reject("{}: {} is given twice", name, key_name);
    if (key_name == "gpu") {
      fault.gpu = parse_gpu(text, config);
      continue;
    }
    if (has_op && key_name == "op") {
      if (text.size() >= fault.op.size()) reject("{}: '{}' is too long for a mnemonic", name, text);
      fault.op = {};
      std::ranges::copy(text, fault.op.begin());
      continue;
    }
    const auto key = std::ranges::find(type->keys, key_name, &FaultKey::name);
    if (key == type->keys.end()) {
      reject("{} has no key '{}'; it has {}", name, key_name,
             names_in(type->keys, has_op ? "gpu, op" : "gpu"));
    }
    fault.values.at(key - type->keys.begin()) = parse_value(text, *type, *key);
  }
  return fault;
}

// Twelve digits from the host's name, by FNV-1a, so that each node of a fleet has its own cards.
uint64_t first_serial_of_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : std::string_view(name.data()))
    hash = (hash ^ letter) * 0x100000001b3;
  return (1'000'000'000 + hash % 9'000'000'000) * 100;
}

}  // namespace

NodeConfig parse_node(const std::string& node, const std::vector<std::string>& parameters,
                      const std::vector<std::string>& faults) {
  NodeConfig config;
  config.first_serial = first_serial_of_host();
  parse_hardware(node, config);
  for (const std::string& parameter : parameters) parse_parameter(parameter, config);
  if (faults.size() > kMaxFaults) reject("a node takes at most {} faults", kMaxFaults);
  for (const std::string& text : faults) {
    const Fault fault = parse_fault(text, config);
    if (config.fault(fault.kind, fault.gpu)) {
      reject("{} is injected twice into the same place", fault.type().name);
    }
    config.fault_slots.at(config.fault_count++) = fault;
  }
  for (const Fault& fault : config.faults()) require_fit(fault, config);
  for (const int gpu : config.devices()) {
    if (config.was_never_on_bus(gpu)) config.take_off_bus(gpu);
  }
  return config;
}

}  // namespace gpuqual::vnode
