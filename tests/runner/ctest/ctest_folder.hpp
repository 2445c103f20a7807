// A folder of `gpuqual ctest`, and the real ctest in it.
#pragma once

#include <map>
#include <regex>

#include "tests/support/program.hpp"

namespace gpuqual::test {

struct CtestFolder {
  explicit CtestFolder(Words options) {
    options.insert(options.begin(), {"ctest", folder.path()});
    const Outcome outcome = gpuqual(options);
    if (outcome.code != 0) throw std::runtime_error(outcome.output);
  }

  // `around` is the command that starts ctest, if any.
  Outcome ctest(const Words& options, Words around = {}) const {
    around.insert(around.end(), {CTEST_PROGRAM, "--test-dir", folder.path(), "--output-on-failure",
                                 "--output-junit", "junit.xml"});
    around.insert(around.end(), options.begin(), options.end());
    return execute(around);
  }

  // Of the last ctest, by test: run, fail, or notrun for a skip.
  std::map<std::string, std::string> statuses() const {
    const std::regex test_case(R"re(<testcase name="rehearsal/([^"]+)"[^>]* status="(\w+)")re");
    const std::string junit = folder.read("junit.xml");
    std::map<std::string, std::string> found;
    for (std::sregex_iterator next(junit.begin(), junit.end(), test_case), end; next != end; ++next)
      found[(*next)[1]] = (*next)[2];
    return found;
  }

  Scratch folder;
};

}  // namespace gpuqual::test
