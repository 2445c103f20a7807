// The variables that put a test on its GPUs and in its XNACK mode, and those that it sets itself.
#pragma once

#include "core/model/inventory.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

// From the test's environment, or from a NAME=VALUE in its command.
std::optional<Xnack> own_xnack_mode(const UserTest& test);
std::vector<std::string> own_masks(const UserTest& test);

// The variables that show a program just these GPUs. None if they cannot be told from the others.
std::optional<Environment> gpu_mask(const std::vector<Gpu>& gpus, const Inventory& node);

struct NotRun {
  Status status;
  std::string reason;
};

// Why the test cannot run on these GPUs in this mode, if it cannot.
std::optional<NotRun> why_not_run(const UserTest& test, std::optional<Xnack> xnack,
                                  const std::vector<Gpu>& gpus, const Inventory& node);

// For a test that can.
Environment environment_of(const UserTest& test, std::optional<Xnack> xnack,
                           const std::vector<Gpu>& gpus, const Inventory& node);

}  // namespace gpuqual
