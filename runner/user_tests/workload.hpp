// All that a run is asked to do: built-in checks, a site's checks, and the user's own tests.
#pragma once

#include "core/judge/site/site.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

// A program that was built with gpuqual::check.
struct SiteProgram {
  std::string path;
  std::vector<CheckSpec> checks;
};

struct Workload {
  std::vector<CheckSpec> built_in;
  std::vector<SiteProgram> programs;
  std::vector<UserTest> tests;
  // The built-in checks and the site's, selected or not.
  std::vector<CheckSpec> known_checks;

  // Those that are selected, of gpuqual and of the site.
  std::vector<CheckSpec> checks() const;
};

// Throws if a source has no test, if the filter selects nothing, or if the site's files name
// something that is not there. The tests that set up and clean up for a selected one come with it.
Workload choose_workload(const RunOptions& options, const std::vector<CheckSpec>& built_in,
                         const Site& site);

// For how long a test without a time limit may print nothing. A healthy one can be silent far
// longer than a step of a check, so without --timeout it gets the time that is usual under ctest.
Seconds silence_allowed(const RunOptions& options);

// How a test looks to `list`, to `repro` and to a site's limits.
CheckSpec spec_of(const UserTest& test);

// What `repro` may repeat: the user's tests and the site's checks, and the built-in ones if asked.
std::vector<CheckSpec> checks_and_tests_to_repeat(const RunOptions& options,
                                                  const std::vector<CheckSpec>& built_in,
                                                  const Site& site, bool with_built_in);

// The phases of the checks, under each condition that applies to them.
std::vector<Phase> plan_checks(const Workload& workload, const std::vector<Gpu>& gpus,
                               const RunOptions& options);

}  // namespace gpuqual
