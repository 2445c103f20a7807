// Holds each figure against its like: on sibling GPUs, and in the other XNACK mode.
#pragma once

#include <span>

#include "core/model/result.hpp"

namespace gpuqual {

enum class Behind { kSiblings, kXnackOff };

struct Laggard {
  Case which;
  Behind behind;
  std::string message;
};

// `results` are those of one round. A result lags at most once in each way.
std::vector<Laggard> find_laggards(std::span<const Result> results, const std::vector<Gpu>& gpus);

}  // namespace gpuqual
