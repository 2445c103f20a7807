// Clocks, locales and paths that are not those of the developers' machines.
#include "core/base/clock.hpp"
#include "core/judge/run.hpp"
#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using Surroundings = InShell;

TEST_F(Surroundings, AClockThatStepsChangesOnlyTheDate) {
  std::filesystem::copy(GPUQUAL_BINARY_DIR "/lib/libstepping-clock.so", folder_.path());
  const auto began = Clock::now();
  const Outcome outcome = sh_on_node("LD_PRELOAD=$LD_PRELOAD:./libstepping-clock.so " + cheap_run_ +
                                     "--duration 1s --out out");
  ASSERT_EQ(outcome.code, 0) << outcome.output;
  const double date = parse_utc(report().json["started"]).value();
  EXPECT_GT(std::abs(date - static_cast<double>(time(nullptr))), 1e8) << "the clock did not step";

  double latest = 0;
  replay_of(folder_ / "out")([&](const Event& event) {
    EXPECT_GE(event.time, latest);
    latest = event.time;
  });
  EXPECT_GE(latest, 1);
  EXPECT_LE(latest, since(began).count());
}

TEST_F(Surroundings, ADecimalCommaReachesNoReportAndNoCheck) {
  folder_.write("comma",
                "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                "END LC_NUMERIC\n");
  const std::string in_locale = R"(export LOCPATH="$PWD/locales" LC_NUMERIC=xx_XX; unset LC_ALL; )";
  sh("mkdir locales; localedef -c -i ./comma locales/xx_XX");
  if (sh(in_locale + "env printf %.1f 1").output != "1,0\n") {
    GTEST_SKIP() << "no locale can be made here; the package locales is needed";
  }
  const Outcome outcome = sh_on_node(
      in_locale +
      "gpuqual run --filter Node.PcieLinks,Bandwidth.Triad --xnack off --timeout 99.5s --out out");
  ASSERT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_EQ(report().results_with("pass").size(), 2);
  const Outcome differences =
      sh("cp -r out again && LC_ALL=C gpuqual report again >/dev/null && "
         "diff -r -x digest.json out again");
  EXPECT_EQ(differences.code, 0) << differences.output;
}

TEST_F(Surroundings, ALocaleThatIsNotInstalledIsNoError) {
  const Outcome outcome = sh_on_node("LC_ALL=tr_TR.NONE gpuqual run --level health --out out");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
}

TEST_F(Surroundings, SpacesAndQuotesMayStandInEveryPath) {
  const std::string odd = "it's $é *";
  folder_.write(odd + "/site.toml", "strict = true\n");
  const Outcome outcome = sh("cd " + shell_command({odd}) + R"( && cp -r "$2" "$2/../lib" . &&
      TMPDIR=$PWD bin/gpuqual run --virtual mi210 --filter Node.GpusPresent \
        --config "$PWD/site.toml" --out "$PWD/my out")");
  ASSERT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_EQ(report(odd + "/my out").json["config"], folder_ / (odd + "/site.toml"));
}

}  // namespace
}  // namespace gpuqual::test
