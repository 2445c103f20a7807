// Holds each measurement against its like: on sibling GPUs, and in the other XNACK mode.
#pragma once

#include <span>

#include "core/judge/site/site.hpp"

namespace gpuqual {

enum class Behind { kSiblings, kXnackOff };

struct Laggard {
  Case which;
  Behind behind;
  std::string measurement;
  std::string message;

  Severity severity() const {
    return behind == Behind::kSiblings ? Severity::kFail : Severity::kWarn;
  }
};

// `results` are those of one round. A result lags at most once in each way.
std::vector<Laggard> find_laggards(std::span<const Result> results, const std::vector<Gpu>& gpus,
                                   const Site& site);

}  // namespace gpuqual
