// What healthy GPUs have been seen to reach. The figures are in healthy.toml.
#pragma once

#include <optional>
#include <string>

#include "core/model/gpu.hpp"

namespace gpuqual {

struct HealthyFigure {
  double value = 0;
  std::string source;
};

// That of the GPU's SKU, or else of its target. `quantity` is a key of healthy.toml, and `type` one
// such as int8 for which the quantity may have a figure of its own. None if none has been
// published.
std::optional<HealthyFigure> healthy_figure(const Gpu& gpu, const std::string& quantity,
                                            const std::string& type = "");

}  // namespace gpuqual
