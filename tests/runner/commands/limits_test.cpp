// `gpuqual limits` lists what the checks of a run really hold their figures to.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/node_limits.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

std::vector<NodeLimit> listed_limits(const std::string& node, Words options = {}) {
  options.insert(options.begin(), {"limits", node, "--json"});
  const Outcome outcome = gpuqual(options);
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  return Json::parse(outcome.output).at("limits");
}

Status status_by(const NodeLimit& limit, double value) {
  if (value < limit.fail_below.value_or(0) || value > limit.fail_above.value_or(value)) {
    return Status::kFail;
  }
  const bool warns =
      value < limit.warn_below.value_or(0) || value > limit.warn_above.value_or(value);
  return warns ? Status::kWarn : Status::kPass;
}

// Each figure has the lines and the status that the list gives it, and each listed limit of these
// checks meets a figure. Of the paths of a figure, the first listed must be that of the node.
// Returns how many figures warned.
int expect_report_to_match(const Report& report, const std::vector<NodeLimit>& listed) {
  int warnings = 0;
  for (const Json& entry : report.json["results"]) {
    const std::string check = entry["check"];
    const auto figures = entry["measurements"].get<std::vector<Measurement>>();
    for (const NodeLimit& limit : listed) {
      const auto is_named = [&](const Measurement& one) {
        return glob_matches(limit.name, one.name);
      };
      // All to all leaves out the links that have warned.
      const bool may_be_left_out = limit.name == "GPU * to all" && entry["status"] != "pass";
      EXPECT_TRUE(limit.check != check || may_be_left_out || std::ranges::any_of(figures, is_named))
          << check << " has no " << limit.name;
    }
    for (const Measurement& figure : figures) {
      SCOPED_TRACE(check + ": " + describe(figure));
      const auto found = std::ranges::find_if(listed, [&](const NodeLimit& limit) {
        return limit.check == check && glob_matches(limit.name, figure.name) &&
               (!limit.xnack || Json(limit.xnack) == entry["xnack"]);
      });
      const NodeLimit limit = found == listed.end() ? NodeLimit{.unit = figure.unit} : *found;
      EXPECT_EQ(limit.unit, figure.unit);
      EXPECT_EQ(limit.fail_below.value_or(0), figure.floor.value_or(0));
      EXPECT_EQ(limit.fail_above, figure.ceiling);
      EXPECT_THAT(limit.source, HasSubstr(figure.floor_source.value_or("")));
      EXPECT_THAT(limit.source, HasSubstr(figure.ceiling_source.value_or("")));
      EXPECT_EQ(status_by(limit, figure.value), figure.status);
      EXPECT_EQ(limit.sibling_share.has_value(),
                figure.is_alike_on_siblings() && report.json["gpus"].size() > 1);
      warnings += figure.status == Status::kWarn ? 1 : 0;
    }
  }
  return warnings;
}

FinishedRun run_rates(const std::string& node, const std::string& filter, Words options) {
  options.insert(options.end(), {"--virtual", node, "--xnack", "off", "--filter", filter});
  return FinishedRun(options);
}

TEST(Limits, AreThoseOfAHealthyRun) {
  const FinishedRun run =
      run_rates("mi250", "Bandwidth.Dot,Compute.FmaFp64,Matrix.Fp64,Latency,Launch,Transfer,Peer",
                {"--strict"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  expect_report_to_match(run.report, listed_limits("mi250"));
}

TEST(Limits, WarnOfEachRateOfALoneGpuThatIsAFifthSlower) {
  const FinishedRun run =
      run_rates("mi210", "Bandwidth,Compute,Matrix,Latency.Hbm,Launch.Latency,-*.Fp8",
                {"--inject", "slow-compute:factor=0.77", "--inject", "slow-hbm:factor=0.822"});
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_EQ(expect_report_to_match(run.report, listed_limits("mi210")), 14);
}

TEST(Limits, WarnOfSlowLinksAndLongTimes) {
  const FinishedRun links =
      run_rates("2xmi210", "Peer.Kernel", {"--inject", "slow-link:gpu=1,factor=0.85"});
  EXPECT_EQ(expect_report_to_match(links.report, listed_limits("2xmi210")), 3);
  const FinishedRun times =
      run_rates("mi210", "Latency.Hbm,Launch.Latency",
                {"--inject", "stuck-clock:mhz=500", "--inject", "slow-launch:us=150"});
  EXPECT_EQ(expect_report_to_match(times.report, listed_limits("mi210")), 2);
}

TEST(Limits, FollowASitesConfigurationAndBaseline) {
  const Scratch folder;
  folder.write("site.toml", R"(sku.mi210.stream_floors.copy = 900
    limit = [{ check = "Bandwidth.Dot", measurement = "bandwidth", floor = 500, xnack = "off" },
             { check = "Latency", measurement = "latency", ceiling = 2000 },
             { check = "Screen.Lds", measurement = "LDS: CUs reached", floor = 104 }])");
  folder.write("baseline.toml", R"(format = "gpuqual-baseline"
    version = 1
    rehearsal = true
    [[gpu]]
    kind = "mi210, 104 CUs"
    limits = [{ check = "Compute.FmaFp64", measurement = "rate", floor = 19 }])");
  const Words site = {"--config", folder / "site.toml", "--baseline", folder / "baseline.toml"};
  const std::vector<NodeLimit> listed = listed_limits("MI210", site);
  const FinishedRun run = run_rates(
      "mi210", "Bandwidth.Copy,Bandwidth.Dot,Compute.FmaFp64,Latency.Hbm,Screen.Lds", site);
  expect_report_to_match(run.report, listed);
  const auto is_the_sites = [](const NodeLimit& limit) {
    return limit.source.starts_with("site ");
  };
  EXPECT_EQ(std::ranges::count_if(listed, is_the_sites), 9);
  EXPECT_EQ(std::ranges::count(listed, "Bandwidth.Dot", &NodeLimit::check), 2);
}

TEST(Limits, OfEverySkuHaveAUnitASourceAndLinesInOrder) {
  const std::vector<CheckSpec> checks = listed_build().checks;
  for (const Profile& profile : built_in_profiles()) {
    const std::vector<NodeLimit> limits =
        limits_of_node({4, profile}, rated_gpu(profile), {}, checks);
    EXPECT_GE(limits.size(), 10) << profile.sku;
    for (const NodeLimit& limit : limits) {
      SCOPED_TRACE(profile.sku + " " + dump(limit));
      EXPECT_TRUE(limit.unit);
      EXPECT_NE(limit.source, "");
      EXPECT_TRUE(limit.warn_above || limit.fail_below < limit.warn_below);
    }
  }
}

TEST(Profiles, OfMi308xMi350pAndRadeonViiFitTheirVirtualNodes) {
  for (const std::string node : {"2xmi308x", "2xmi350p", "radeonvii"}) {
    const FinishedRun run({"--virtual", node, "--expect", node, "--strict", "--filter",
                           "Identity.MatchesProfile,Node,Ras"});
    EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  }
}

TEST(Profiles, NoticeFiveGibMissingOnAllGpus) {
  const FinishedRun run({"--virtual", "2xmi210", "--inject", "missing-memory:gpu=0,gib=5",
                         "--inject", "missing-memory:gpu=1,gib=5", "--filter",
                         "Identity.MatchesProfile"});
  EXPECT_THAT(run.report.findings(),
              testing::ElementsAre("wrong-identity@" + run.report.pci_of(0),
                                   "wrong-identity@" + run.report.pci_of(1)));
}

TEST(Limits, AreShownAsATable) {
  const Outcome table = gpuqual({"limits", "8xmi300x", "--partition", "CPX"});
  EXPECT_EQ(table.code, 0);
  EXPECT_THAT(table.output,
              testing::ContainsRegex("Bandwidth.Dot +bandwidth +< 332.8 +< 399.4 +GB/s"));
  EXPECT_THAT(gpuqual({"limits", "ssg"}).output, HasSubstr("The profile lacks its highest clock"));
}

TEST(Limits, BadInputIsRefusedWithItsCause) {
  for (const auto& [arguments, cause] :
       {std::pair{"4xmi251", "'4xmi251' is not a node"},
        {"mi210 --partition cpx", "mi210 has no mode CPX"},
        {"mi300x --partition cpz", "unknown mode 'cpz'"},
        {"mi210 --config /dev/null/site.toml", "/dev/null/site.toml"}}) {
    const Outcome outcome = gpuqual(split(std::string("limits ") + arguments, " "));
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(List, GivesTheUnitOfEachMeasure) {
  const Json list =
      Json::parse(gpuqual({"list", "--json", "--filter", "AdamW.HostArguments"}).output);
  EXPECT_EQ(list["checks"][0]["units"].get<TextMap>(),
            (TextMap{{"foreach", "us"}, {"device table", "us"}, {"argument cost", "x"}}));
}

}  // namespace
}  // namespace gpuqual::test
