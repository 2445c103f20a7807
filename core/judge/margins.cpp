#include "core/judge/margins.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuqual {

const Margins& margins_of(Steadiness steadiness) {
  // From run to run on real GPUs, steady measurements moved by up to 1.2% and host transfers by
  // 11%.
  static constexpr std::array<Margins, 4> kBySteadiness = {{
      {0.1, 0.2, 0.05, 0.05, 0.1},  // steady
      {{}, 0.2, 0.15, 0.15, 0.15},  // by slot
      {{}, {}, 0.4, {}, {}},        // shown only
      {0.1, {}, 0.4, {}, {}},       // by device
  }};
  return kBySteadiness.at(static_cast<size_t>(steadiness));
}

double lag_of(double value, double reference, Better better) {
  if (value == reference) return 0;
  const double loss = better == Better::kHigher ? reference - value : value - reference;
  return loss / std::max(std::abs(value), std::abs(reference));
}

}  // namespace gpuqual
