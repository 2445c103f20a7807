#include "core/profiles/xnack.hpp"

#include <fmt/core.h>

namespace gpuqual {

std::optional<std::string> why_no_xnack(const Gpu& gpu, const Inventory& node) {
  if (!gpu.gfx.starts_with("gfx9")) return gpu.gfx + " has no XNACK";
  if (gpu.gfx == "gfx90a" && gpu.virtual_function) {
    return "the driver keeps XNACK off on a virtual function of gfx90a";
  }
  const bool chosen_at_boot = gpu.gfx < "gfx90a";
  const auto noretry = node.amdgpu_parameters.find("noretry");
  if (chosen_at_boot && (noretry == node.amdgpu_parameters.end() || noretry->second != "0")) {
    return "on " + gpu.gfx + ", XNACK on needs the kernel parameter amdgpu.noretry=0 and a reboot";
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
