#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "core/base/text.hpp"
#include "tests/runner/manual/help_text.hpp"

namespace gpuqual::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

// What bash offers for the last of these words.
Words completions(const Words& words) {
  static const std::string kScript = gpuqual({"generate", "bash"}).output;
  Words command = {"bash", "-c", kScript + R"(
      COMP_WORDS=(gpuqual "$@") COMP_CWORD=$#
      _gpuqual
      printf '%s\n' "${COMPREPLY[@]}")",
                   "bash"};
  command.insert(command.end(), words.begin(), words.end());
  return split(execute(command).output, "\n");
}

TEST(Manual, EveryCommandHasExamplesAndEveryOptionIsInTheManPageAndCompletion) {
  const std::string man =
      std::regex_replace(gpuqual({"generate", "man"}).output, std::regex(R"(\\-)"), "-");
  const Words commands = commands_in_help();
  ASSERT_THAT(commands, testing::IsSupersetOf({"run", "ctest", "virtual"}));
  EXPECT_THAT(completions({""}), testing::IsSupersetOf(commands));
  for (const std::string& command : commands) {
    SCOPED_TRACE(command);
    const std::string help = gpuqual({command, "--help"}).output;
    EXPECT_THAT(help, testing::ContainsRegex("Examples:.*gpuqual " + command));
    const size_t start = man.find(fmt::format(".SS gpuqual {}\n", command));
    ASSERT_NE(start, std::string::npos);
    const std::string section = man.substr(start, man.find("\n.RE", start) - start);
    const Words options = captures(help, R"(\n {2,10}(--[a-z-]+))");
    EXPECT_THAT(completions({command, "--"}), testing::IsSupersetOf(options));
    EXPECT_THAT(captures(section, R"(\\fB(--[a-z-]+))"), testing::IsSupersetOf(options));
  }
}

TEST(Manual, BashCompletesValues) {
  EXPECT_THAT(completions({"run", "--level", "s"}), ElementsAre("standard", "soak"));
  EXPECT_THAT(completions({"run", "--xnack", "="}), ElementsAre("on", "off", "both"));
  EXPECT_THAT(completions({"run", "--xnack", "=", "b"}), ElementsAre("both"));
  EXPECT_THAT(completions({"run", "--expect", "4xmi21"}), ElementsAre("4xmi210"));
  EXPECT_THAT(completions({"run", "--filter", "Bandwidth.Tr"}), ElementsAre("Bandwidth.Triad"));
  EXPECT_THAT(completions({"virtual", "mi210", "--inject", "slow"}), Contains("slow-hbm"));
  EXPECT_THAT(completions({"report", "x", "--format", ""}), Contains("junit"));
  EXPECT_THAT(completions({"run", "--seed", ""}), ElementsAre());
  EXPECT_THAT(completions({"repro", "--", "./train", "--le"}), ElementsAre());
  EXPECT_THAT(completions({"ctest"}), ElementsAre("ctest"));

  const Scratch folder;
  folder.write("a run/a log", "");
  EXPECT_THAT(completions({"report", folder / "a"}), ElementsAre(folder / "a run"));
  EXPECT_THAT(completions({"diagnose", folder / "a run/"}), ElementsAre(folder / "a run/a log"));
}

TEST(Install, RunsAfterAMoveAndThroughALink) {
  const Scratch folder;
  const Outcome installed =
      execute({CMAKE_PROGRAM, "--install", GPUQUAL_BINARY_DIR, "--prefix", folder / "first"});
  ASSERT_EQ(installed.code, 0) << installed.output;
  std::filesystem::rename(folder / "first", folder / "moved here");
  std::filesystem::create_symlink(folder / "moved here/bin/gpuqual", folder / "link");
  const Outcome run = execute({folder / "link", "run", "--virtual", "mi210", "--filter",
                               "Runtime.Answers", "--xnack", "on"});
  EXPECT_EQ(run.code, 0) << run.output;

  std::filesystem::remove(folder / "moved here/lib/gpuqual/lib/libgpuqual-vnode.so");
  EXPECT_THAT(execute({folder / "link", "info", "--virtual", "mi210"}).output,
              testing::HasSubstr("moved here/lib/gpuqual/lib/libgpuqual-vnode.so is missing"));
}

}  // namespace
}  // namespace gpuqual::test
