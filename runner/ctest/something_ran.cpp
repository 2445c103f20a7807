// The test `SomethingRan`. ctest itself exits 0 when every test was skipped.
#include <fmt/core.h>

#include "runner/ctest/ctest.hpp"
#include "runner/ctest/test_record.hpp"

namespace gpuqual::ctest {

int require_something_ran(const std::filesystem::path& folder) {
  Run chosen;
  for (const TestRecord& record : read_records(folder)) {
    if (!record.is_fresh) continue;
    for (const Result& result : record.run.results) chosen.apply({.body = result});
    if (record.run.verdict() == Verdict::kPass || was_only_skipped(record.run)) continue;
    fmt::print("{} has failed this ctest already\n", record.name);
    return 0;
  }
  chosen.apply({.body = RunFinished()});
  fmt::print("{}\n", chosen.results.empty() ? "nothing ran: no test of a check ran to its end"
                                            : chosen.verdict_reason());
  return exit_code(chosen.verdict());
}

}  // namespace gpuqual::ctest
