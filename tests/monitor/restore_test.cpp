// However a power-control run ends, the virtual node gets its settings back.
#include <gmock/gmock.h>

#include <csignal>
#include <iostream>
#include <random>
#include <thread>

#include "core/profiles/profile.hpp"
#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

using testing::AnyOf;
using testing::HasSubstr;
using testing::IsEmpty;

class Restore : public testing::Test {
 protected:
  virtual std::string sku() const { return "mi210"; }

  // A site's own cap, so that going back to the defaults does not pass for restoring.
  void SetUp() override {
    if (!build_has_code_for(NodeName::parse(sku(), built_in_profiles()).profile.gfx))
      GTEST_SKIP() << "not built";
    node_.emplace(Words{sku()});
    node_->shell("echo 210000000 | tee $gpu/hwmon/*/power1_cap");
    original_ = node_->settings();
  }

  std::unique_ptr<BackgroundRun> run_caught_in_a_change(const std::string& check) const {
    auto run = std::make_unique<BackgroundRun>(*node_, power_control_run(check));
    run->freeze_with_changed_settings(original_);
    return run;
  }

  Outcome restore() const { return gpuqual({"restore"}, node_->environment()); }

  void expect_as_found() const {
    EXPECT_EQ(node_->settings(), original_);
    EXPECT_EQ(restore().output, "Nothing to restore.\n");
  }

  std::optional<LiveNode> node_;
  std::string original_;
};

TEST_F(Restore, AfterCtrlC) {
  const auto run = run_caught_in_a_change("EngineClock");
  run->signal_supervisor(SIGINT);
  EXPECT_EQ(run->finish().code, 3);
  expect_as_found();
}

TEST_F(Restore, AfterTheCheckIsKilled) {
  const auto run = run_caught_in_a_change("Determinism");
  run->kill_child("gpuqual-suites");
  EXPECT_EQ(run->finish().code, 3);
  expect_as_found();
}

TEST_F(Restore, AfterTheMonitorIsKilled) {
  const auto run = run_caught_in_a_change("Cap");
  run->kill_child("gpuqual-monitor");
  EXPECT_EQ(run->finish().code, 3);
  expect_as_found();
}

TEST_F(Restore, ByTheMonitorAfterTheSupervisorIsKilled) {
  run_caught_in_a_change("Level")->signal_supervisor(SIGKILL);
  await("the original settings", [&] { return node_->settings() == original_; });
  expect_as_found();
}

TEST_F(Restore, ByCommandAfterEverythingIsKilled) {
  node_->shell(R"(echo perf_determinism > $gpu/power_dpm_force_performance_level
                  echo s 1 1500 > $gpu/pp_od_clk_voltage; echo c > $gpu/pp_od_clk_voltage)");
  original_ = node_->settings();
  run_caught_in_a_change("EngineClock")->kill_everything();
  ASSERT_NE(node_->settings(), original_);

  const Outcome outcome = restore();
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.output,
              HasSubstr("restored level perf_determinism, engine clock up to 1500 MHz, cap 210 W"));
  expect_as_found();
}

TEST_F(Restore, ByTheNextRunAfterEverythingIsKilled) {
  run_caught_in_a_change("Cap")->kill_everything();
  ASSERT_NE(node_->settings(), original_);
  const FinishedRun next({"--filter", "Telemetry.Answers"}, node_->environment());
  EXPECT_EQ(next.outcome.code, 0);
  EXPECT_EQ(next.report.json["findings"].at(0)["kind"], "power-changed");
  expect_as_found();
}

TEST_F(Restore, LeavesALiveRunAloneAndASecondRunIsBlocked) {
  const auto first = run_caught_in_a_change("Cap");
  const std::string changed = node_->settings();
  EXPECT_THAT(restore().output, HasSubstr("left alone"));

  const FinishedRun second(power_control_run("Level"), node_->environment());
  const Json& result = second.report.result("PowerControl.Level", 0, "off");
  EXPECT_EQ(result["status"], "blocked");
  EXPECT_THAT(result["message"], HasSubstr("is in use by process"));
  EXPECT_EQ(node_->settings(), changed);

  first->signal_supervisor(SIGTERM);
  first->finish();
  expect_as_found();
}

TEST_F(Restore, SaysWhenItCannot) {
  node_->shell("echo damaged > \"$GPUQUAL_STATE_DIR/${gpu##*/}.json\"");
  const Outcome outcome = restore();
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("cannot be used"));
}

class RestoreOnSku : public Restore, public testing::WithParamInterface<const char*> {
  std::string sku() const override { return GetParam(); }
};

TEST_P(RestoreOnSku, AfterSuccessAndAfterKillsAtRandomMoments) {
  const Words checks = {"Level", "EngineClock", "Determinism", "Cap"};
  const FinishedRun whole(power_control_run(), node_->environment());
  ASSERT_EQ(whole.outcome.code, 0) << whole.outcome.output;
  EXPECT_THAT(whole.report.findings(), testing::Each(testing::StartsWith("power-limited@")));
  EXPECT_GE(whole.report.results_with("pass").size(), 3U);
  expect_as_found();

  const char* asked = getenv("GPUQUAL_TEST_KILLS");
  const int kills = asked != nullptr ? std::stoi(asked) : 5;
  int left_changed = 0;
  std::mt19937 random(std::random_device{}());
  for (int i = 0; i < kills; ++i) {
    const std::string& check = checks[i % checks.size()];
    // Starting takes longer than switching, so most moments are counted from the first switch.
    const bool from_the_start = i % 5 == 4;
    const Seconds moment = (from_the_start ? 2s : 600ms) * std::uniform_real_distribution()(random);
    SCOPED_TRACE("kill " + std::to_string(i) + ", after " + std::to_string(moment.count()) + " s");
    BackgroundRun run(*node_, power_control_run(check));
    await("the first switch or the result", [&] {
      return from_the_start || Value(run.folder().read("events.jsonl"),
                                     testing::ContainsRegex("while switching|\"status\""));
    });
    std::this_thread::sleep_for(moment);
    run.kill_everything();
    run.finish();
    left_changed += node_->settings() != original_;

    EXPECT_EQ(restore().code, 0);
    expect_as_found();
    const Outcome report = gpuqual({"report", run.folder().path()});
    EXPECT_THAT(report.code, AnyOf(0, 1, 3)) << report.output;
    EXPECT_EQ(Report(run.folder().read("report.json")).json["virtual"], true);
  }
  std::cout << left_changed << " of " << kills << " kills left settings changed\n";
}

INSTANTIATE_TEST_SUITE_P(, RestoreOnSku, testing::Values("mi25", "mi210", "mi250", "mi300x"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace gpuqual::test
