#include "core/judge/like_gpus.hpp"

#include <fmt/format.h>

namespace gpuqual {

std::string model_of(const Gpu& gpu) {
  return gpu.sku == kUnknownSku ? fmt::format("{} {:#06x}", gpu.gfx, gpu.device_id) : gpu.sku;
}

std::string kind_of(const Gpu& gpu) {
  std::string kind = fmt::format("{}, {} CUs", model_of(gpu), gpu.compute_units);
  for (const std::string& mode : {gpu.compute_partition, gpu.memory_partition}) {
    if (!mode.empty()) kind += ", " + mode;
  }
  return gpu.virtual_function ? kind + ", virtual function" : kind;
}

}  // namespace gpuqual
