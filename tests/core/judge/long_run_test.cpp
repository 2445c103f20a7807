// A long run is folded as it is read, and says all that it would have said unfolded.
#include "core/base/clock.hpp"
#include "core/base/lists.hpp"
#include "core/judge/outcomes.hpp"
#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

// 25,000 results. GPU 1 sinks from round to round, and fails in one of the first.
void replay_long_soak(const EventVisitor& visit) {
  visit({0, MadeRun().start});
  visit({0, MadeRun().node});
  for (int round = 0; round < 250; ++round) {
    visit({1.0 * round, Planned{static_cast<uint64_t>(round)}});
    for (int i = 0; i < 100; ++i) {
      Result result{{fmt::format("Suite.Check{}", i / 2), i % 2, Xnack::kOff}};
      if (round == 7 && i == 1) result.worsen(Status::kFail, "wrong");
      result.measurements = {
          {.name = "rate", .value = 1000.0 - i % 2 * round, .ranking = Ranking()}};
      visit({round + 0.5, result});
    }
  }
  visit({250, RunFinished()});
}

TEST(LongRun, KeepsEveryCountFailureAndFigure) {
  gpuqual::Run whole;
  replay_long_soak([&](const Event& event) { whole.apply(event); });
  const gpuqual::Run folded = run_from(replay_long_soak);
  EXPECT_LT(folded.results.size(), 10'200U);
  EXPECT_EQ(folded.count(Status::kPass), 24'999U);
  EXPECT_EQ(folded.verdict(), Verdict::kFail);
  EXPECT_EQ(folded.rounds_done(), 250U);

  const auto worst_values = [](const gpuqual::Run& run) {
    return list_of<double>(worst_figures(run), [](Measured one) { return one.figure->value; });
  };
  EXPECT_EQ(worst_values(folded), worst_values(whole));
  const auto digested_values = [](const gpuqual::Run& run) {
    return list_of<double>(digest_of(run, "run").figures, &Figure::value);
  };
  EXPECT_EQ(digested_values(folded), digested_values(whole));

  std::vector<uint64_t> seeds;
  folded.for_each_part([&](const gpuqual::Run& part) {
    for (const Result& result : part.results) seeds.push_back(result.seed);
  });
  EXPECT_EQ(seeds, list_of<uint64_t>(whole.results, &Result::seed));
}

TEST(LongRun, ItsDatesLeaveOutTheTimeInWhichNothingRan) {
  gpuqual::Run run;
  run.apply({0, MadeRun().start});
  run.apply({10, Resumed{.resumed = "2026-01-01T05:00:00Z"}});
  EXPECT_EQ(utc_text(run.unix_time(9).value()), "2026-01-01T00:00:09.000Z");
  EXPECT_EQ(utc_text(run.unix_time(12).value()), "2026-01-01T05:00:02.000Z");
}

}  // namespace
}  // namespace gpuqual::test
