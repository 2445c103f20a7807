// Shell scripts that use gpuqual, each in a folder of its own.
#pragma once

#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class InShell : public testing::Test {
 protected:
  // `gpuqual` is in PATH. `wrapper` is a command that runs the shell.
  Outcome sh(const std::string& script, Words wrapper = {}) const {
    wrapper.insert(wrapper.end(), {"sh", "-c", R"(cd "$1" || exit; PATH=$2:$PATH; )" + script, "sh",
                                   folder_.path(), built("")});
    return execute(wrapper, {{"TMPDIR", std::nullopt}});
  }

  Outcome sh_on_node(const std::string& script, Words wrapper = {}) const {
    wrapper.insert(wrapper.end(), {built("gpuqual"), "virtual", "mi210", "--"});
    return sh(script, wrapper);
  }

  // `node` is the words after `gpuqual virtual`.
  Outcome sh_on(const std::string& node, const std::string& script) const {
    Words wrapper = split("virtual " + node + " --", " ");
    wrapper.insert(wrapper.begin(), built("gpuqual"));
    return sh(script, wrapper);
  }

  static std::string last_line(const Outcome& outcome) {
    return split(outcome.output, "\n").back();
  }

  Report report(const std::string& out = "out") const {
    return Report(folder_.read(out + "/report.json"));
  }

  const Scratch folder_;
  const std::string cheap_run_ = "gpuqual run --filter Node.GpusPresent ";
};

}  // namespace gpuqual::test
