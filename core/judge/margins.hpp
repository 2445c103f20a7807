// How far a measurement may be behind another. Lags and margins are shares of speed: 0.08 is 8%.
#pragma once

#include "core/model/result.hpp"

namespace gpuqual {

// None where such a measurement is not held against that.
struct Margins {
  std::optional<double> behind_siblings;   // the like GPUs of its node, in one run; it fails
  std::optional<double> behind_xnack_off;  // the same GPU in the other mode; it warns
  double between_runs = 0;                 // the least; noise widens it
  std::optional<double> in_baseline;       // likewise
  // A few GPUs, however often they run, say little of how healthy chips differ.
  std::optional<double> in_baseline_of_few_gpus;
};

const Margins& margins_of(Steadiness steadiness);

// Negative if `value` is the better one. Half the rate and twice the time both give 0.5.
double lag_of(double value, double reference, Better better);

}  // namespace gpuqual
