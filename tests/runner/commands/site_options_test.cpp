// --config, --baseline, `baseline` and `list`, through the built programs.
#include <csignal>

#include "core/base/text_file.hpp"
#include "core/judge/run.hpp"
#include "runner/supervisor/plan.hpp"
#include "tests/support/program.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Words on(const std::string& node, const std::string& filter, Words more = {}) {
  more.insert(more.end(), {"--virtual", node, "--filter", filter, "--xnack", "off"});
  return more;
}

Words run_on(const std::string& node, const std::string& filter, Words more) {
  more.insert(more.begin(), "run");
  return on(node, filter, more);
}

std::string dot_limit(const std::string& rest) {
  return "[[limit]]\ncheck = 'Bandwidth.Dot'\nmeasurement = 'bandwidth'\n" + rest + "\n";
}

class SiteRehearsal : public testing::Test {
 protected:
  std::string file_of(const std::string& text) {
    folder_.write("site.toml", text);
    return folder_ / "site.toml";
  }

  static Json dot_of(const FinishedRun& run) {
    return run.report.result("Bandwidth.Dot", 0, "off");
  }

  Scratch folder_;
};

TEST_F(SiteRehearsal, ABaselinePassesAHealthyNodeAndFailsASlowGpuThatHasNoSibling) {
  const std::string checks = "Bandwidth.Dot,Latency.L2";
  const std::string file = folder_ / "baseline.toml";
  const FinishedRun good(on("3xmi210", checks));
  const Outcome made = gpuqual({"baseline", good.folder.path(), "--out", file});
  ASSERT_EQ(made.code, 0) << made.output;
  EXPECT_THAT(made.output, HasSubstr("REHEARSAL"));

  const FinishedRun healthy(on("mi210", checks, {"--baseline", file, "--strict"}));
  EXPECT_EQ(healthy.outcome.code, 0) << healthy.outcome.output;
  EXPECT_THAT(healthy.report.result("Latency.L2", 0, "off")["measurements"][0]["ceiling_source"],
              HasSubstr("site baseline " + file));

  const std::string no_published_floor = file_of(dot_limit("floor = 0"));
  const FinishedRun slow(
      on("mi210", "Bandwidth.Dot",
         {"--baseline", file, "--config", no_published_floor, "--inject", "slow-hbm:factor=0.85"}));
  EXPECT_THAT(slow.report.findings(), ElementsAre("slow-memory@" + slow.report.pci_of(0)));
  EXPECT_THAT(dot_of(slow)["message"], HasSubstr("(site baseline " + file + ":"));
  EXPECT_THAT(dot_of(slow)["message"], testing::Not(HasSubstr("published")));
  EXPECT_THAT(dot_of(slow)["repeat"], HasSubstr("--baseline '" + file + "'"));

  const FinishedRun other(on("mi250", "Node.GpusPresent", {"--baseline", file, "--gpus", "1"}));
  EXPECT_THAT(other.report.findings(), ElementsAre("baseline-unused@" + other.report.pci_of(1)));

  const std::string before = folder_.read("baseline.toml");
  const Outcome refused =
      gpuqual({"baseline", good.folder.path(), slow.folder.path(), "--out", file});
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.output, HasSubstr(slow.folder.path().string() + " failed: slow-memory"));
  EXPECT_THAT(gpuqual({"baseline", other.folder.path(), "--out", file}).output,
              HasSubstr("no steady figure"));
  EXPECT_EQ(folder_.read("baseline.toml"), before);

  EXPECT_EQ(gpuqual({"baseline", healthy.folder.path(), "--out", file}).code, 0);
  EXPECT_NE(folder_.read("baseline.toml"), before);
  EXPECT_EQ(gpuqual({"baseline", good.folder.path(), "--out", file_of("strict = true")}).code, 2);
  EXPECT_EQ(folder_.read("site.toml"), "strict = true");
}

TEST_F(SiteRehearsal, ABaselineIsOnlyForItsKindOfNode) {
  const Outcome on_real = gpuqual({"run", "--baseline", kVersion1 + "baseline.toml"});
  EXPECT_EQ(on_real.code, 2);
  EXPECT_THAT(on_real.output, HasSubstr("was made from rehearsals"));
  const std::string real =
      file_of("format = 'gpuqual-baseline'\nversion = 1\nrehearsal = false\ngpu = []");
  const Outcome on_virtual = gpuqual({"run", "--virtual", "mi210", "--baseline", real});
  EXPECT_EQ(on_virtual.code, 2);
  EXPECT_THAT(on_virtual.output, HasSubstr("was made from real runs"));
}

TEST_F(SiteRehearsal, AFloorTakesThePlaceOfThePublishedOne) {
  const std::string file = file_of(dot_limit("floor = 100\nsource = 'ticket 7'"));
  const FinishedRun run(
      on("mi210", "Bandwidth.Dot", {"--config", file, "--inject", "slow-hbm:factor=0.4"}));
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_EQ(dot_of(run)["measurements"][0]["floor"], 100);
  EXPECT_EQ(dot_of(run)["measurements"][0]["floor_source"],
            "site configuration " + file + ":1, ticket 7");
}

TEST_F(SiteRehearsal, ACeilingFailsAndReproUsesTheRunsCopyOfIt) {
  const std::string text = "burn.seconds = 5\n" + dot_limit("ceiling = 100");
  const std::string file = file_of(text);
  const FinishedRun run(on("mi210", "Bandwidth.Dot", {"--config", file}));
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(dot_of(run)["message"], HasSubstr("is above the ceiling of 100 GB/s (site conf"));
  EXPECT_THAT(dot_of(run)["repeat"], HasSubstr("--config '" + file + "'"));
  const RunStarted start = read_run(run.folder.path()).start;
  EXPECT_EQ(start.config.value().text, text);
  EXPECT_EQ(start.burn_seconds, 5);

  const Outcome alone = gpuqual({"virtual", "mi210", "--", built("gpuqual-suites"),
                                 "--gtest_filter=Bandwidth.Dot", "--config=" + file});
  EXPECT_EQ(alone.code, 1);
  EXPECT_THAT(alone.output, HasSubstr("above the ceiling"));

  std::filesystem::remove(file);
  Child hunt({built("gpuqual"), "repro", "--from", run.folder.path(), "--idle", "0", "--out",
              folder_ / "hunt"});
  std::string first_trial;
  while (!first_trial.starts_with("   1  ")) first_trial = hunt.output().read_line(2min).value();
  EXPECT_THAT(first_trial, HasSubstr("above the ceiling"));
  kill(hunt.pid(), SIGINT);
  const Outcome again = finish(hunt);
  EXPECT_THAT(again.output, HasSubstr("the run's copy is used"));
}

TEST_F(SiteRehearsal, ALimitInAnotherUnitIsRefused) {
  const Outcome outcome = gpuqual(
      {"run", "--virtual", "mi210", "--config", file_of(dot_limit("floor = 1\nunit = 'TB/s'"))});
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output, HasSubstr("gives 'bandwidth' in GB/s, not in TB/s"));
}

TEST_F(SiteRehearsal, ALimitThatCannotActIsReported) {
  const FinishedRun run(on("mi210", "Screen.Lds",
                           {"--config", file_of("[[limit]]\ncheck = 'Screen'\nfloor = 1\n"
                                                "measurement = 'LSD: CUs reached'")}));
  EXPECT_THAT(run.report.findings(), ElementsAre("limit-unused"));
}

TEST_F(SiteRehearsal, ALimitForAModeThatItsCheckLeavesOutIsReported) {
  const FinishedRun run({"--virtual", "mi210", "--filter", "Burn,Runtime.Answers", "--burn", "2s",
                         "--config",
                         file_of("[[limit]]\ncheck = 'Burn'\nmeasurement = 'worst rate'\n"
                                 "xnack = 'on'\nfloor = 1e9\n"),
                         "--strict"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.json["findings"].dump(), HasSubstr("limit-other-mode"));
}

TEST_F(SiteRehearsal, AProfileReachesTheMonitorTheChecksAndExpect) {
  const std::string file = file_of(
      "[sku.ours]\ngfx = 'gfx90a'\ndevice_ids = 0x740f\ncompute_units = 104\nmemory_gib = 64\n");
  const Json info =
      Json::parse(gpuqual({"info", "--json", "--virtual", "mi210", "--config", file}).output);
  EXPECT_EQ(info["gpus"][0]["sku"], "ours");
  const FinishedRun run(
      on("mi210", "Identity.MatchesProfile", {"--expect", "1xours", "--config", file}));
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.json["findings"].dump(), HasSubstr("site-profile"));

  const FinishedRun fewer(on("mi210", "Identity.MatchesProfile",
                             {"--config", file_of("sku.mi210.compute_units = 110")}));
  EXPECT_THAT(fewer.outcome.output, HasSubstr("104 CUs, not 110"));
}

TEST_F(SiteRehearsal, AMistakeStopsEveryCommandBeforeAnythingRuns) {
  const std::string file =
      file_of("[[limit]]\ncheck = 'Bandwidth.Dott'\nmeasurement = 'bandwidth'\nfloor = 1");
  const std::string out = folder_ / "out";
  for (const Words& command :
       {run_on("mi210", "Copy", {"--config", file, "--out", out}),
        {"repro", "--virtual", "mi210", "--config", file, "--out", out},
        {"info", "--virtual", "mi210", "--config", file},
        {"ctest", out, "--virtual", "mi210", "--", "--config", file},
        {"virtual", "mi210", "--", built("gpuqual-suites"), "--config", file}}) {
    const Outcome outcome = gpuqual(command);
    EXPECT_EQ(outcome.code, 2) << command[0];
    EXPECT_THAT(outcome.output,
                HasSubstr(file + ":2: unknown check 'Bandwidth.Dott'; did you mean"));
    EXPECT_FALSE(std::filesystem::exists(out));
  }
}

TEST(List, TheStoredFilesNameFiguresOfThisBuild) {
  const BuildDescription build = listed_build();
  const Site stored{Config::parse(read_text_file(kVersion1 + "config.toml")),
                    Baseline::parse(read_text_file(kVersion1 + "baseline.toml"))};
  EXPECT_EQ(error_of([&] { stored.require_known_figures(build.checks); }), "no error");
}

TEST(List, SelectsAndAddsUp) {
  const Json list =
      Json::parse(gpuqual({"list", "--json", "--level", "quick", "--filter", "clocks"}).output);
  ASSERT_EQ(list["checks"].size(), 1);
  EXPECT_EQ(list["checks"][0]["name"], "Clocks.UnderLoad");
  ASSERT_EQ(list["levels"].size(), 1);
  EXPECT_GT(list["levels"][0]["seconds"], 2 * list["checks"][0]["seconds"].get<double>());
  EXPECT_THAT(gpuqual({"list", "--filter", "Wake.FirstCopy"}).output,
              testing::AllOf(HasSubstr(" 6 s  "), HasSubstr("1 check, about 13 s")));
  EXPECT_EQ(gpuqual({"list", "--filter", "Nothing"}).code, 2);
}

TEST(List, ATotalCountsEachModeAndEachProcess) {
  const std::vector<CheckSpec> checks = {{.seconds = 1},
                                         {.only_xnack = Xnack::kOn, .seconds = 10},
                                         {.scope = Scope::kTogether, .seconds = 100}};
  EXPECT_DOUBLE_EQ(expected_run_seconds(checks, "gfx90a"), 2 * 1 + 10 + 2 * 100 + 4 * 0.5);
}

}  // namespace
}  // namespace gpuqual::test
