#include "core/profiles/xnack.hpp"

#include <fmt/core.h>

#include "core/profiles/architecture.hpp"

namespace gpuqual {

std::optional<std::string> why_no_xnack(const Gpu& gpu, const Inventory& node) {
  const XnackChoice choice = architecture_of(gpu.gfx).xnack;
  if (choice == XnackChoice::kNone) return gpu.gfx + " has no XNACK that gpuqual knows of";
  if (choice == XnackChoice::kByProcessButNotInGuests && gpu.virtual_function) {
    return "the driver keeps XNACK off on a virtual function of " + gpu.gfx;
  }
  const bool chosen_at_boot = choice == XnackChoice::kAtBoot;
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
