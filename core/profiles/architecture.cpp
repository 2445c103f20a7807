#include "core/profiles/architecture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/base/toml_table.hpp"

namespace gpuqual {

constexpr std::string_view kArchitecturesToml =
#include "architectures.toml.inc"
    ;

GPUQUAL_ENUM_NAMES(XnackChoice, "choice of XNACK", "none", "at-boot",
                   "by-process-but-not-in-guests", "by-process")
GPUQUAL_JSON_FIELDS(Architecture, vector_rates, matrix_rates, fp64_rate_of_server_parts,
                    consumer_skus, highest_fp64_rate, matrix_generation, burn_vector_rounds,
                    burn_matrix_rounds, memory_transfers_per_clock, copy_engine_gbs,
                    has_infinity_cache, ecc_share_of_memory, xnack, float_atomic_bits,
                    forwards_all_atomics, lacks_ecc, retires_pages_by_rows, has_stepless_clock,
                    has_unrated_xgmi, lacks_xgmi_link_states)

namespace {

const std::map<std::string, Architecture>& known_architectures() {
  static const std::map<std::string, Architecture> kKnown = [] {
    const Table file = Table::parse({"architectures.toml", std::string(kArchitecturesToml)});
    const Json defaults = Architecture();
    const auto keys = texts_of(defaults.get<std::map<std::string, Json>>(),
                               [](const auto& field) { return field.first; });
    for (const std::string& name : file.keys()) file.table(name)->allow_only(keys);
    return file.as_json().get<std::map<std::string, Architecture>>();
  }();
  return kKnown;
}

bool is_booted_for_xnack(const Inventory& node) {
  const auto noretry = node.amdgpu_parameters.find("noretry");
  return noretry != node.amdgpu_parameters.end() && noretry->second == "0";
}

// The driver overlooks GPUs before gfx9, treats a gfx9 APU like Vega, and refuses for later ones.
bool denies_xnack_to_others(const Gpu& unsupported, const Inventory& node) {
  if (unsupported.gfx.starts_with("gfx9")) return !is_booted_for_xnack(node);
  return unsupported.gfx.starts_with("gfx1");
}

}  // namespace

const Architecture& architecture_of(const std::string& target) {
  static const Architecture kUnknown;
  return is_known_target(target) ? known_architectures().at(target) : kUnknown;
}

bool is_known_target(const std::string& target) { return known_architectures().contains(target); }

bool is_server_part(const Gpu& gpu) {
  return gpu.sku_facts && std::ranges::count(architecture_of(gpu.gfx).consumer_skus, gpu.sku) == 0;
}

std::optional<std::string> why_no_xnack(const Gpu& gpu, const Inventory& node) {
  const XnackChoice choice = architecture_of(gpu.gfx).xnack;
  if (choice == XnackChoice::kNone) return gpu.gfx + " has no XNACK that gpuqual knows of";
  if (choice == XnackChoice::kByProcessButNotInGuests && gpu.virtual_function) {
    return "the driver keeps XNACK off on a virtual function of " + gpu.gfx;
  }
  if (choice == XnackChoice::kAtBoot && !is_booted_for_xnack(node)) {
    return "on " + gpu.gfx + ", XNACK on needs the kernel parameter amdgpu.noretry=0 and a reboot";
  }
  for (const Gpu& other : node.unsupported) {
    if (!denies_xnack_to_others(other, node)) continue;
    return fmt::format(
        "the driver keeps XNACK off beside GPU {}, which has none; hide that GPU with a container "
        "or a device cgroup",
        other.index);
  }
  return std::nullopt;
}

std::optional<std::string> what_keeps_xnack_off(const Inventory& node) {
  for (const Gpu& gpu : node.gpus) {
    if (const auto reason = why_no_xnack(gpu, node)) {
      return fmt::format("GPU {} keeps it off for every process that may open it: {}", gpu.index,
                         *reason);
    }
  }
  return std::nullopt;
}

}  // namespace gpuqual
