// How events become results and a verdict.
#include <gmock/gmock.h>

#include "tests/support/sample_run.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

Verdict verdict_of(const std::vector<Status>& statuses, bool strict = false) {
  std::vector<EventBody> events = {RunStarted{.strict = strict}};
  for (const Status status : statuses) events.emplace_back(Result{kTriad, status});
  events.emplace_back(RunFinished());
  return run_of(events).verdict();
}

TEST(Verdict, PassesWhenNothingIsWorseThanWarnOrSkip) {
  EXPECT_EQ(verdict_of({Status::kPass, Status::kSkip}), Verdict::kPass);
  EXPECT_EQ(verdict_of({Status::kWarn}), Verdict::kPass);
}

TEST(Verdict, FailureOutranksEverything) {
  for (const Status bad : {Status::kFail, Status::kHang, Status::kCrash}) {
    EXPECT_EQ(verdict_of({Status::kPass, Status::kBlocked, bad}), Verdict::kFail);
  }
}

TEST(Verdict, APassIsEarned) {
  EXPECT_EQ(verdict_of({}), Verdict::kInconclusive);
  EXPECT_EQ(verdict_of({Status::kSkip}), Verdict::kInconclusive);
  EXPECT_EQ(verdict_of({Status::kPass, Status::kBlocked}), Verdict::kInconclusive);
  EXPECT_EQ(run_of({Result{kTriad}}).verdict(), Verdict::kInconclusive);
  EXPECT_EQ(run_of({Result{kTriad}, RunFinished{"interrupted"}}).verdict(), Verdict::kInconclusive);
}

TEST(Verdict, PassiveChecksCannotStandInForSkippedGpuWork) {
  const Result passive{{"Node.GpusPresent"}};
  EXPECT_EQ(run_of({passive, RunFinished()}).verdict(), Verdict::kPass);
  EXPECT_EQ(run_of({passive, Result{kTriad, Status::kSkip}, RunFinished()}).verdict(),
            Verdict::kInconclusive);
}

TEST(Verdict, StrictTurnsWarningsIntoFailures) {
  EXPECT_EQ(verdict_of({Status::kPass, Status::kWarn}, true), Verdict::kFail);
  const Finding warning{"pcie-aer", Severity::kWarn};
  EXPECT_EQ(run_of({Result{kTriad}, warning, RunFinished()}).verdict(), Verdict::kPass);
  EXPECT_EQ(run_of({RunStarted{.strict = true}, Result{kTriad}, warning, RunFinished()}).verdict(),
            Verdict::kFail);
}

TEST(Verdict, AFindingAloneFailsTheNode) {
  const auto run =
      run_of({Result{kTriad}, Finding{"gpu-reset", Severity::kFail, kPci}, RunFinished()});
  EXPECT_EQ(run.verdict(), Verdict::kFail);
  EXPECT_EQ(run.verdict_reason(), "gpu-reset at 0000:03:00.0");
}

TEST(RunFold, AnUnfinishedRunNamesTheCheckAndStepInFlight) {
  const Case later{"Copy.Pinned", 0, Xnack::kOn};
  const auto run =
      run_of({Planned{7, {kTriad, later}}, CheckStarted{kTriad}, StepStarted{kTriad, "warm up"}});
  EXPECT_THAT(run.verdict_reason(), HasSubstr("Bandwidth.Triad was running on GPU 0, XNACK on"));
  ASSERT_EQ(run.results.size(), 2);
  EXPECT_EQ(run.results[0].step, "warm up");
  EXPECT_EQ(run.results[0].seed, 7);
  EXPECT_EQ(run.results[1].check, "Copy.Pinned");
  EXPECT_EQ(run.count(Status::kBlocked), 2);
}

TEST(RunFold, SamplesGoToTheCheckOnTheirGpu) {
  const auto clock = [](int gpu, double mhz) { return Sample{gpu, 0, {{"sclk_mhz", mhz}}}; };
  const auto run = run_of({clock(0, 1), CheckStarted{kTriad}, clock(0, 800), clock(1, 2),
                           clock(0, 1700), Result{kTriad}, clock(0, 3)});
  const TelemetrySummary& telemetry = run.results.at(0).telemetry;
  const SensorRange& range = telemetry.sensors.at("sclk_mhz");
  EXPECT_EQ(std::tuple(range.min, range.mean, range.max), std::tuple(800, 1250, 1700));
  EXPECT_FALSE(telemetry.sensors.contains("power_w"));
}

TEST(RunFold, AVeryShortCheckGetsTheNextSample) {
  const auto run = run_of({CheckStarted{kTriad}, Result{kTriad}, Sample{0, 0, {{"power_w", 90}}},
                           Sample{0, 0, {{"power_w", 40}}}});
  EXPECT_EQ(run.results.at(0).telemetry.sensors.at("power_w").min, 90);
}

TEST(RunFold, KeepsOneFindingForEachKindAndGpu) {
  const auto run = run_of({Finding{"hang", Severity::kFail, kPci, "first"},
                           Finding{"hang", Severity::kFail, kPci, "second"},
                           Finding{"hang", Severity::kFail, "0000:23:00.0", "other GPU"}});
  ASSERT_EQ(run.findings.size(), 2);
  EXPECT_EQ(run.findings[0].message, "first");
}

}  // namespace
}  // namespace gpuqual::test
