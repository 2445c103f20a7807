// `compare` says one fact once, and follows a card that moved.
#include <sstream>

#include "reports/compare/writers.hpp"
#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

std::string page_of(const RunComparison& comparison) {
  std::ostringstream page;
  write_comparison_page(comparison, page);
  return page.str();
}

size_t times_in(const std::string& page, const std::string& text) {
  size_t count = 0;
  for (size_t at = page.find(text); at != std::string::npos; at = page.find(text, at + 1)) ++count;
  return count;
}

MadeRun with_five_checks(double bandwidth) {
  MadeRun run;
  run.results.clear();
  for (const std::string name : {"Add", "Copy", "Dot", "Mul", "Triad"}) {
    for (const Xnack mode : {Xnack::kOff, Xnack::kOn}) {
      for (const int gpu : {0, 1}) run.measure({"Bandwidth." + name, gpu, mode}, bandwidth, {});
    }
  }
  return run;
}

TEST(ComparisonPage, SaysTwentyLikeRowsOnceWithAChartAndKeepsAWorseOneApart) {
  MadeRun after = with_five_checks(920);
  const Compared alike(with_five_checks(1000), after);
  ASSERT_EQ(alike.result.outliers.size(), 20);
  const std::string page = page_of(alike.result);
  EXPECT_THAT(page, HasSubstr("Bandwidth is 8.0% slower in 5 checks on 2 GPUs"));
  EXPECT_EQ(times_in(page, "8.0%"), 2);  // in the banner, and above the chart
  EXPECT_EQ(times_in(page, "<svg"), 1);
  EXPECT_EQ(times_in(page, "920 u after"), 5);

  after.triad(1).measurements[0].value = 500;
  const std::string two = page_of(Compared(with_five_checks(1000), after).result);
  EXPECT_THAT(two, HasSubstr("Bandwidth.Triad is 50.0% slower on 1 GPU, and 1 more fact"));
  EXPECT_EQ(times_in(two, "<svg"), 2);
}

TEST(ComparisonPage, GivesTheReasonForNewWarningsOnce) {
  MadeRun after = with_five_checks(1000);
  for (Result& result : after.results) result.status = Status::kWarn;
  after.later.emplace_back(
      finding_from(after.results[0], kind::kXnackSlowdown, after.node.gpus[0].pci, "the cause"));
  const std::string page = page_of(Compared(with_five_checks(1000), after).result);
  EXPECT_THAT(page, HasSubstr("Bandwidth went from pass to warn in 5 checks on 2 GPUs"));
  EXPECT_EQ(times_in(page, "Why: "), 1);
}

// Three hosts in two months. The slow card moves from GPU 1 of n0 to GPU 0 of n1.
std::vector<MadeRun> months_with_a_swap() {
  std::vector<MadeRun> runs;
  for (const int month : {1, 2}) {
    for (MadeRun& run : made_fleet(3)) {
      run.start.started = fmt::format("2026-0{}-01T00:00:00Z", month);
      for (Gpu& gpu : run.node.gpus) gpu.serial = fmt::format("{}-{}", run.start.host, gpu.index);
      runs.push_back(run);
    }
  }
  std::swap(runs[3].node.gpus[1].serial, runs[4].node.gpus[0].serial);
  runs[0].bandwidth(1).value = runs[4].bandwidth(0).value = 900;
  return runs;
}

TEST(MovedCards, OneBadCardIsNotTwoBadNodes) {
  const Compared fleet(months_with_a_swap());
  EXPECT_EQ(headline_of(fleet.result), "1 card that moved stands out");
  EXPECT_EQ(fleet.result.moved_cards.at(0).name, "n0-1");
  EXPECT_EQ(fleet.result.exit_code(), 1);
  EXPECT_EQ(headline_of(*compare_by_host(fleet.runs, {"runs", "runs", 3})),
            "1 card that moved stands out");
}

TEST(MovedCards, ACardThatWasWellInItsOldSlotIsNotBlamed) {
  std::vector<MadeRun> runs = months_with_a_swap();
  runs[0].bandwidth(1).value = 1000;
  EXPECT_EQ(headline_of(Compared(runs).result), "1 of 6 nodes stands out");
}

TEST(MovedCards, AnotherCardsCountHasNotGrown) {
  std::vector<MadeRun> runs = months_with_a_swap();
  for (const int run : {0, 3}) {
    for (const int gpu : {0, 1}) {
      runs[run].add({"Ras.RetiredPages", gpu}).measurements = {
          {.name = "retired_pages", .value = 1.0 + run, .unit = "pages"}};
    }
  }
  EXPECT_THAT(Compared(runs[0], runs[3]).found(), ElementsAre(StartsWith("n0/0 Ras.RetiredPages")));
}

}  // namespace
}  // namespace gpuqual::test
