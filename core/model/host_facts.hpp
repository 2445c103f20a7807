// The machine that holds the GPUs. A fact that it does not show, or not to this user, is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

struct HostFacts {
  std::optional<std::string> model;   // the maker and the product
  std::optional<std::string> serial;  // only root may read it
  std::optional<std::string> bios;
  std::optional<std::string> cpu;
  std::optional<int> cpu_threads;
  std::optional<uint64_t> memory_bytes;  // that the kernel can use, which is less than is fitted
  std::optional<std::string> os;
  std::optional<int> nics;  // RDMA devices, without virtual functions
};

GPUQUAL_DECLARE_JSON(HostFacts);

}  // namespace gpuqual
