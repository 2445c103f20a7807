// What a journal keeps of where the user's tests are, so that `repro --from` can find them again.
#pragma once

#include "core/model/event.hpp"
#include "core/model/run_options.hpp"

namespace gpuqual {

// None for a run without such tests. The journal in `folder` must exist.
std::optional<RecordedTests> record_tests(const RunOptions& options,
                                          const std::filesystem::path& folder);

// Unless `options` name tests of their own, takes those of the run in `from`, and enters its
// working folder. Throws std::invalid_argument for a folder that this user's run did not write:
// folders come with bug reports, and naming one must not run a stranger's programs.
void adopt_recorded_tests(const RunStarted& start, std::filesystem::path& from,
                          RunOptions& options);

// For a failure that came under --switch. Throws unless `options` allow power control.
void adopt_switch(const Case& failure, RunOptions& options);

}  // namespace gpuqual
