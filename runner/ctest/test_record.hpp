// What a test leaves beside its reports, for the last tests to know which reports count.
#pragma once

#include <filesystem>

#include "core/judge/run.hpp"

namespace gpuqual::ctest {

// The test list sets it to something new whenever ctest starts.
constexpr const char* kStartVariable = "GPUQUAL_CTEST_START";

struct TestRecord {
  std::string name;                  // of its folder in results/
  std::vector<std::string> options;  // of `gpuqual run`
  bool is_fresh = false;             // made since this ctest started
  Run run;
};

void save_record(const std::filesystem::path& folder, const std::string& name,
                 const std::vector<std::string>& options);

// Only those made under the present test list: others are of another node, or of other options.
std::vector<TestRecord> read_records(const std::filesystem::path& folder);

}  // namespace gpuqual::ctest
