// Which tests a node gets, and what each keeps others away from.
#pragma once

#include <set>

#include "core/model/check_spec.hpp"

namespace gpuqual::ctest {

struct Test {
  std::string name;  // Copy.Pinned/xnack-on/gpu3
  std::vector<std::string> labels;
  std::vector<std::string> options;  // of `gpuqual run`; --gpus only for a test of one GPU
  std::vector<int> gpus_held;
  std::set<std::string> locks;  // two tests may run together if they have none in common
  bool holds_node = false;
  bool is_passive = false;
};

// Every check on every GPU in every mode. Without GPUs the tests are still there, and fail.
std::vector<Test> plan_tests(const std::vector<CheckSpec>& checks, const std::vector<Gpu>& gpus,
                             bool has_xnack);

}  // namespace gpuqual::ctest
