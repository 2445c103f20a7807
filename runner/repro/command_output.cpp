#include "runner/repro/command_output.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/base/console_marks.hpp"
#include "core/base/text.hpp"

namespace gpuqual::repro {
namespace {

void add_test_name(std::vector<std::string>& names, const std::string& name) {
  constexpr size_t kMostNames = 256;
  if (names.size() < kMostNames && std::ranges::count(names, name) == 0) names.push_back(name);
}

}  // namespace

void CommandOutput::collect(LineStream& output,
                            const std::function<void(const std::string&)>& also) {
  log_.collect(output, [&](const std::string& line) {
    take(line);
    if (also) also(line);
  });
}

void CommandOutput::take(const std::string& line) {
  scanner_.feed(line);
  follow_tests(whole_characters(line, OutputLog::kLongestLastLine));
}

void CommandOutput::follow_tests(std::string_view line) {
  // Of ctest, GoogleTest and pytest in turn. Each alternative captures the test's name.
  static const RE2 kStart(R"(^ *Start +\d+: (.*\S)|\[ RUN      \] (\S+)|^(\S+\.py::\S+) *$)");
  static const RE2 kEnd(
      R"(Test +#\d+: (.*?) \.+[ *A-Z]|\[ +(?:OK|SKIPPED|FAILED) +\] ([^\s,]+).*\(\d+ ms\)|)"
      R"(^(\S+\.py::\S+) [A-Z]{5})");
  static const RE2 kFailure(
      R"(\*\*\*(Failed|Exception|Timeout)|\[  FAILED  \]|\.py::\S+ (FAILED|ERROR))");

  std::string plain;
  strip_decoration(line, plain);
  const auto test_in = [&](const RE2& wording) -> std::optional<std::string> {
    std::array<std::string, 3> names;
    if (!RE2::PartialMatch(plain, wording, &names[0], &names[1], &names[2])) return std::nullopt;
    return names[0] + names[1] + names[2];
  };
  if (const auto ended = test_in(kEnd)) {
    std::erase(unfinished_tests_, *ended);
    if (RE2::PartialMatch(plain, kFailure)) add_test_name(failed_tests_, *ended);
  } else if (const auto started = test_in(kStart)) {
    add_test_name(unfinished_tests_, *started);
  }
}

bool is_gpu_fault(const Finding& printed) {
  return printed.severity == Severity::kFail && printed.category != Category::kSetup &&
         printed.kind != kind::kOutOfMemory;
}

}  // namespace gpuqual::repro
