// From runs to limits, and the file that holds them.
#include "core/base/text_file.hpp"
#include "core/judge/site/site_findings.hpp"
#include "reports/formats.hpp"
#include "tests/support/sample_run.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

constexpr Ranking kLatencyRanking{.better = Better::kLower, .steadiness = Steadiness::kByPlace};

Run run_with(const std::vector<double>& values, Ranking ranking = {}, const Gpu& model = kMi210,
             const std::string& host = "n01") {
  NodeSeen node;
  std::vector<EventBody> events = {RunStarted{.host = host}, node};
  for (const double value : values) {
    Gpu& gpu = node.gpus.emplace_back(model);
    gpu.index = node.gpus.size() - 1;
    gpu.pci = std::to_string(gpu.index);
    Result result{{kTriad.check, gpu.index, kTriad.xnack}};
    result.measurements = {{.name = "x", .value = value, .unit = "u", .ranking = ranking}};
    events.emplace_back(result);
  }
  events[1] = node;
  events.emplace_back(RunFinished());
  return run_of(events);
}

std::vector<RunDigest> digests_of(const std::vector<Run>& runs) {
  std::vector<RunDigest> digests;
  digests.reserve(runs.size());
  for (const Run& run : runs) digests.push_back(digest_of(run, std::to_string(digests.size())));
  return digests;
}

Baseline baseline_from(const std::vector<Run>& runs) {
  const std::vector<RunDigest> digests = digests_of(runs);
  return Baseline::parse({"b.toml", baseline_text(derive_limits(digests), digests)});
}

std::optional<double> limit_from(const std::vector<Run>& runs,
                                 LimitField field = &SiteLimit::floor) {
  const Baseline made = baseline_from(runs);
  const SiteLimit* limit = find_limit(made.limits_of(kMi210), field, kMi210, kTriad, "x");
  return limit != nullptr ? limit->*field : std::nullopt;
}

TEST(BaselineLimits, TheLeastMarginIsWiderForFewGpusHoweverOftenTheyRan) {
  EXPECT_EQ(limit_from({run_with({1000, 1000, 1000, 1001, 999})}), 950);
  EXPECT_EQ(limit_from(std::vector(5, run_with({1000}))), 900);
}

TEST(BaselineLimits, ScatterWidensTheMarginUntilTheFigureIsLeftOut) {
  // The MAD is 20, and 5 x 1.4826 x 20 is 148.26.
  EXPECT_EQ(limit_from({run_with({960, 980, 1000, 1020, 1040})}), 851.74);
  const Baseline unsteady = baseline_from({run_with({900, 950, 1000, 1050, 1100})});
  EXPECT_THAT(unsteady.limits_of(kMi210), testing::IsEmpty());
  EXPECT_THAT(unsteady.file.text, HasSubstr("Left out: Bandwidth.Triad x, XNACK on: it is too"));
}

TEST(BaselineLimits, ASlowGpuAmongTheRunsMovesNothingAndIsNamed) {
  const std::vector runs = {run_with({1000, 1000, 1000, 1000}),
                            run_with({1000, 700}, {}, kMi210, "b")};
  EXPECT_EQ(limit_from(runs), 950);
  EXPECT_THAT(derive_limits(digests_of(runs)).stragglers,
              testing::ElementsAre(testing::StartsWith("GPU 1 of 1: Bandwidth.Triad x")));
}

TEST(BaselineLimits, AFigureThatMayDifferGetsALimitOnlyIfItIsSeenNotTo) {
  const auto ceiling_from = [](const std::vector<double>& values, Ranking ranking) {
    return limit_from({run_with(values, ranking)}, &SiteLimit::ceiling);
  };
  EXPECT_EQ(ceiling_from({85, 85, 86}, kLatencyRanking), 100);
  EXPECT_EQ(ceiling_from({85, 85}, kLatencyRanking), std::nullopt);
  EXPECT_EQ(ceiling_from({85, 85, 85, 120}, kLatencyRanking), std::nullopt);
  EXPECT_EQ(ceiling_from({0, 0, 0}, kLatencyRanking), std::nullopt);
  const auto shown_only =
      digests_of({run_with({85, 85, 85}, {Better::kLower, Steadiness::kShownOnly})});
  EXPECT_THAT(derive_limits(shown_only).kinds, testing::IsEmpty());
}

TEST(BaselineLimits, KindsOfGpuDoNotMix) {
  Gpu partition = kMi210;
  partition.compute_partition = "CPX";
  const Baseline made = baseline_from({run_with({1000}), run_with({100}, {}, partition)});
  EXPECT_EQ(made.limits_of(kMi210).at(0).floor, 900);
  EXPECT_EQ(made.limits_of(partition).at(0).floor, 90);
  EXPECT_THAT(made.limits_of({.sku = "mi210", .compute_units = 100}), testing::IsEmpty());
}

TEST(BaselineFile, TextFromRunsStaysText) {
  Gpu odd = kMi210;
  odd.sku = "a\"]\n[[gpu]]\\";
  const Baseline made = baseline_from({run_with({1000}, {}, odd, "n01\nrehearsal = true\r\x7f")});
  EXPECT_FALSE(made.from_rehearsals);
  EXPECT_EQ(made.limits_of(odd).size(), 1);
}

TEST(BaselineFile, Version1StillReads) {
  const Site stored{.baseline = Baseline::parse(read_text_file(kVersion1 + "baseline.toml"))};
  EXPECT_TRUE(stored.baseline->from_rehearsals);
  const SiteLimit* floor = stored.tightest(&SiteLimit::floor, kMi210, kTriad, "bandwidth");
  ASSERT_NE(floor, nullptr);
  EXPECT_EQ(floor->floor, 1213.3);
  const SiteLimit* ceiling =
      stored.tightest(&SiteLimit::ceiling, kMi210, {"Latency.L2", 0, Xnack::kOff}, "latency");
  ASSERT_NE(ceiling, nullptr);
  EXPECT_EQ(ceiling->ceiling, 358.11);
}

TEST(BaselineRuns, MustHavePassedAndBeOfOneKindOfNode) {
  const auto refusal = [](const gpuqual::Run& other) {
    return error_of([&] { require_good(digests_of({run_with({1}), other})); });
  };
  auto rehearsal = run_with({1});
  rehearsal.start.virtual_node = "mi210";
  EXPECT_EQ(refusal(run_with({1})), "no error");
  EXPECT_THAT(refusal(rehearsal), HasSubstr("virtual"));
  EXPECT_THAT(refusal(run_of({Result{kTriad}})), HasSubstr("1 is unfinished"));
  EXPECT_THAT(refusal(run_of({Result{kTriad, Status::kHang}, RunFinished()})),
              HasSubstr("1 failed"));
  EXPECT_THAT(refusal(run_of({Result{kTriad, Status::kBlocked}, RunFinished()})),
              HasSubstr("1 was inconclusive"));
}

TEST(BaselineRuns, MustNotHaveWarnedOfSpeed) {
  const auto refusal = [](const FindingKind& warned) {
    auto run = run_with({1});
    run.findings.push_back(make_finding(warned, "0", "it is so", Severity::kWarn));
    return error_of([&] { require_good(digests_of({run})); });
  };
  EXPECT_THAT(refusal(kind::kSlowCompute), HasSubstr("0 warned slow-compute: it is so"));
  EXPECT_THAT(refusal(kind::kThermal), HasSubstr("0 warned thermal"));
  EXPECT_THAT(refusal(kind::kPowerLimited), HasSubstr("0 warned power-limited"));
  EXPECT_EQ(refusal(kind::kLogUnread), "no error");
}

TEST(BaselineLimits, AreNotMadeOfCountsOfFaults) {
  auto run = run_with({100, 100, 100});
  for (Result& result : run.results) {
    result.measurements.push_back(
        {.name = "retired_pages", .value = 2, .unit = "pages", .ceiling = 9});
  }
  EXPECT_THAT(baseline_from({run}).file.text, testing::Not(HasSubstr("retired_pages")));
}

TEST(BaselineFile, AKindIsReadAsItWasMeantOrRefused) {
  const auto with_kind = [](const std::string& kind) {
    std::string text = baseline_from({run_with({1000})}).file.text;
    const std::string written = kind_of(kMi210);
    return Baseline::parse({"b.toml", text.replace(text.find(written), written.size(), kind)});
  };
  for (const char* kind :
       {"mi210,\u00a0104\u00a0CUs", "MI210,104  cus", "\u200bmi210 ,\\n104\u202fCUs"}) {
    EXPECT_EQ(with_kind(kind).limits_of(kMi210).size(), 1) << kind;
  }
  for (const char* kind : {"mi210", "mi210 104 CUs", "mi210, 104 CU", "mi210, 104 CUs, SXP"}) {
    EXPECT_THAT(error_of([&] { with_kind(kind); }), HasSubstr("b.toml:")) << kind;
  }
}

TEST(SiteText, BeginsNoLineOfItsOwn) {
  const Config config = config_of(
      "[[limit]]\nsibling_share = 0.5\nsource = \"\"\"ticket 7\nPASS:\\r\\u2028 all well\"\"\"\n"
      "[sku.mi210]\ncompute_units = 100\nsource = \"a\\nb\"");
  EXPECT_THAT(config.limits.at(0).source, testing::EndsWith(", ticket 7 PASS: all well"));
  EXPECT_THAT(std::ranges::find(config.profiles, "mi210", &Profile::sku)->source,
              testing::EndsWith(", a b"));
  EXPECT_THAT(error_of([] { config_of("\"a\\nPASS\" = 1"); }), HasSubstr("unknown key 'a PASS'"));
}

TEST(BaselineUse, TheTighterOfConfigurationAndBaselineHolds) {
  const auto tightest = [](const std::string& key, LimitField field, Ranking ranking) {
    const Site both{config_of("[[limit]]\ncheck = '*'\nmeasurement = 'x'\n" + key),
                    baseline_from({run_with({100, 100, 100}, ranking)})};
    return both.tightest(field, kMi210, kTriad, "x")->source;
  };
  EXPECT_THAT(tightest("floor = 91", &SiteLimit::floor, {}), HasSubstr("configuration"));
  EXPECT_THAT(tightest("floor = 89", &SiteLimit::floor, {}), HasSubstr("baseline"));
  EXPECT_THAT(tightest("ceiling = 110", &SiteLimit::ceiling, kLatencyRanking), HasSubstr("config"));
  EXPECT_THAT(tightest("ceiling = 120", &SiteLimit::ceiling, kLatencyRanking),
              HasSubstr("baseline"));
}

TEST(BaselineUse, AModeThatItLacksIsReported) {
  const Site with_xnack_on{.baseline = baseline_from({run_with({100})})};
  auto run = run_with({100});
  EXPECT_THAT(unused_limits(with_xnack_on, run, {}), testing::IsEmpty());
  run.results[0].xnack = Xnack::kOff;
  const std::vector<Finding> findings = unused_limits(with_xnack_on, run, {});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind, "baseline-unused");
  EXPECT_THAT(findings[0].message, HasSubstr("XNACK off"));
}

}  // namespace
}  // namespace gpuqual::test
