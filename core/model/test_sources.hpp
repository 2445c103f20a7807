// Where a run finds the user's own tests.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

struct TestSources {
  std::vector<std::string> suites;  // GoogleTest programs, and those built with gpuqual::check
  std::vector<std::string> ctest_folders;
  std::vector<std::string> command;
  std::string all_gpus;  // globs for the tests that need every GPU at once

  bool empty() const { return suites.empty() && ctest_folders.empty() && command.empty(); }
};

// What `repro --from` needs to start a run's tests again.
struct RecordedTests {
  TestSources sources;
  std::string working_folder;
  double timeout_seconds = 0;
  std::optional<uint64_t> journal_inode;  // tells the folder that the run wrote from a copy
};

GPUQUAL_DECLARE_JSON(TestSources);
GPUQUAL_DECLARE_JSON(RecordedTests);

}  // namespace gpuqual
