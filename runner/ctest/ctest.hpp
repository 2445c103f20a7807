// `gpuqual ctest`: a folder in which ctest runs the checks, and the commands behind its tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/clock.hpp"
#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual::ctest {

constexpr int kExitSkipped = 77;

// In the folder.
constexpr const char* kTestList = "checks.cmake";
constexpr const char* kResults = "results";

struct FolderRequest {
  std::filesystem::path folder;
  std::vector<std::string> gpus;  // none: all
  Seconds time_limit = 15min;
  bool overlap = false;
  std::vector<std::string> node_options;  // give each test a virtual node of its own
  std::vector<std::string> run_options;
};

// Refuses a folder that holds something else.
int write_folder(const FolderRequest& request, const Site& site);

// `gpuqual run OPTIONS` into results/NAME, with an exit code that tells `skip` from `blocked`.
int run_test(const std::filesystem::path& folder, const std::string& name,
             const std::vector<std::string>& options);

// The same for a test that has passed. Its reports are replaced only if it passes again.
bool passes_again(const std::filesystem::path& folder, const std::string& name,
                  const std::vector<std::string>& options);

bool was_only_skipped(const Run& run);

// Fails if the tests that this ctest has run would, as one `gpuqual run`, have tested nothing.
int require_something_ran(const std::filesystem::path& folder);

// A test sees only its own GPU, so this holds the latest figures of all tests against each other.
int rank_results(const std::filesystem::path& folder);

}  // namespace gpuqual::ctest
