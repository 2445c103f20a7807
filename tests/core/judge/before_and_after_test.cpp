#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

struct TwoRuns : testing::Test {
  Lines found() const { return Compared(before, after).found(); }
  Lines notes() const { return Compared(before, after).result.notes; }
  Lines improvements() const {
    return Compared::lines(Compared(before, after).result.improvements);
  }

  // Makes a soak of GPU 0's check with XNACK on.
  static void add_rounds(MadeRun& run, const std::vector<double>& values) {
    for (const double value : values) {
      Result round = run.triad(0);
      round.measurements[0].value = value;
      run.results.push_back(round);
    }
  }

  MadeRun before;
  MadeRun after;
};

TEST_F(TwoRuns, ThatAreAlikeGiveNothing) {
  const Compared same(before, after);
  EXPECT_EQ(same.result.exit_code(), 0);
  EXPECT_EQ(coverage_of(same.result), "Compared 4 results and 4 figures");
  EXPECT_THAT(same.result.changes, IsEmpty());
  EXPECT_THAT(same.result.notes, IsEmpty());
}

TEST_F(TwoRuns, ShowWhatGotSlowerBeyondTheLeastMargin) {
  after.bandwidth(0).value = 960;
  after.bandwidth(1).value = 920;
  after.bandwidth(1, Xnack::kOff).value = 1250;
  EXPECT_THAT(found(), ElementsAre("n0/1 Bandwidth.Triad, XNACK on: bandwidth 920 GB/s is 8.0% "
                                   "behind the earlier 1000 GB/s (margin 5.0%)"));
  EXPECT_THAT(improvements(), ElementsAre(HasSubstr("1250 GB/s is 20.0% ahead")));
}

TEST_F(TwoRuns, WidenTheMarginByTheSpreadAndSaySo) {
  before.bandwidth(0).spread_percent = 6;
  after.bandwidth(0).spread_percent = 6;
  after.bandwidth(0).value = 920;
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("noise may be the cause: 1 figure")));
  after.bandwidth(0).spread_percent = 150;
  after.bandwidth(0).value = 10;
  EXPECT_THAT(found(), ElementsAre(HasSubstr("99.0% behind")));
}

TEST_F(TwoRuns, KnowThatLowerIsBetterForATime) {
  for (const auto& [gpu, time] : {std::pair{0, 50}, std::pair{1, 200}}) {
    before.measure({"Latency.Chase", gpu}, 100, {Better::kLower});
    after.measure({"Latency.Chase", gpu}, time, {Better::kLower});
  }
  EXPECT_THAT(found(), ElementsAre(StartsWith("n0/1 Latency.Chase: figure 200 u is 50.0% behind")));
}

TEST_F(TwoRuns, JudgeFiguresOfTheHostLooselyAndNotAtAllOnAVirtualNode) {
  const Ranking shown_only{Better::kLower, Steadiness::kShownOnly};
  for (const auto& [gpu, time] : {std::pair{0, 13}, std::pair{1, 30}}) {
    before.measure({"Launch.Latency", gpu}, 10, shown_only);
    after.measure({"Launch.Latency", gpu}, time, shown_only);
  }
  EXPECT_THAT(found(), ElementsAre(StartsWith("n0/1 Launch.Latency")));
  before.start.virtual_node = after.start.virtual_node = "2xmi210";
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("left out: Launch.Latency")));
}

TEST_F(TwoRuns, ForgiveASoakOneSlowRoundButNotASlowThird) {
  add_rounds(after, {1000, 1000, 500, 1000, 1000, 1000, 1000, 1000});
  EXPECT_THAT(found(), IsEmpty());
  add_rounds(after, {900, 900, 900, 900});
  EXPECT_THAT(found(), ElementsAre(HasSubstr("900 GB/s is 10.0% behind")));
}

TEST_F(TwoRuns, TakeTheScatterOfRoundsForNoise) {
  add_rounds(after, {880, 1120, 910, 1090, 930, 1070, 900, 1100});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(TwoRuns, CountOneFailedRoundButNotABlockedLastOne) {
  for (MadeRun* run : {&before, &after})
    run->add({"Bandwidth.Triad", 0, Xnack::kOn}, Status::kBlocked);
  after.add({"Bandwidth.Triad", 1, Xnack::kOn}, Status::kHang);
  after.add({"Bandwidth.Triad", 1, Xnack::kOn});
  EXPECT_THAT(found(), ElementsAre("n0/1 Bandwidth.Triad, XNACK on: hang, was pass"));
}

TEST_F(TwoRuns, TellNewTroubleFromOldAndFromRecovery) {
  after.triad(0).status = Status::kWarn;
  before.triad(1).status = after.triad(1).status = Status::kFail;
  before.triad(1, Xnack::kOff).status = Status::kCrash;
  after.add({"Links.Peers"}, Status::kFail);
  EXPECT_THAT(found(), UnorderedElementsAre("n0/0 Bandwidth.Triad, XNACK on: warn, was pass",
                                            "n0 Links.Peers: fail"));
  EXPECT_THAT(improvements(), ElementsAre("n0/1 Bandwidth.Triad, XNACK off: pass, was crash"));
  EXPECT_THAT(notes(), Contains("Failing in both runs: Bandwidth.Triad"));
}

TEST_F(TwoRuns, ShowWhatIsNoLongerRun) {
  before.add({"Memory.Patterns", 0});
  after.triad(1) = Result{{"Bandwidth.Triad", 1, Xnack::kOn}, Status::kSkip};
  EXPECT_THAT(found(),
              ElementsAre("n0/0 missing-results: no longer run: Memory.Patterns",
                          "n0/1 missing-results: no longer run: Bandwidth.Triad (XNACK on)"));
}

TEST_F(TwoRuns, NameTheGpuThatVanishedThoughTheOthersAreRenumbered) {
  before.bandwidth(1).value = 900;
  after = MadeRun("n0", 1);
  after.node.gpus[0].pci = before.node.gpus[1].pci;
  after.bandwidth(0).value = 900;
  EXPECT_THAT(found(), ElementsAre("n0/0 missing-gpu: this mi210 is gone from the later run"));
}

TEST_F(TwoRuns, DoNotHoldAGpuAgainstItselfInAnotherPartitionMode) {
  after.node.gpus[1].memory_partition = "NPS4";
  after.bandwidth(1).value = 250;
  EXPECT_THAT(found(),
              ElementsAre("n0/1 changed-gpu: was mi210, 104 CUs; is mi210, 104 CUs, NPS4"));
}

TEST_F(TwoRuns, TakeLessMemoryOrFewerCusForWorseWhateverSkuThatMakesIt) {
  for (MadeRun* run : {&before, &after}) {
    for (Gpu& gpu : run->node.gpus) gpu.memory_bytes = uint64_t{64} << 30;
  }
  after.node.gpus[0].memory_bytes -= 32 << 20;
  EXPECT_THAT(found(), IsEmpty());
  after.node.gpus[0].memory_bytes = uint64_t{59} << 30;
  after.node.gpus[1].compute_units = 100;
  EXPECT_THAT(found(), ElementsAre("n0/0 changed-gpu: had 64.0 GiB of memory; has 59.0 GiB",
                                   "n0/1 changed-gpu: was mi210, 104 CUs; is mi210, 100 CUs"));
  after.node.gpus[1].sku = "smaller";
  EXPECT_THAT(found(), Contains("n0/1 changed-gpu: was mi210, 104 CUs; is smaller, 100 CUs"));
}

TEST_F(TwoRuns, TakeAnyGrowthOfACountOfFaultsForWorse) {
  const auto count = [](MadeRun& run, int gpu, double pages, double errors) {
    run.add({"Ras.Record", gpu}).measurements = {{"retired_pages", pages, "pages"},
                                                 {"correctable_errors", errors, "errors"}};
  };
  count(before, 0, 0, 1000);
  count(after, 0, 0, 3);
  count(before, 1, 2, 1000);
  count(after, 1, 2, 1000);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(improvements(), IsEmpty());
  count(after, 1, 120, 1001);
  EXPECT_THAT(found(), ElementsAre("n0/1 Ras.Record: correctable_errors grew from 1000 to 1001",
                                   "n0/1 Ras.Record: retired_pages grew from 2 to 120"));
}

TEST_F(TwoRuns, OfOtherSkusAreBadInput) {
  for (Gpu& gpu : after.node.gpus) gpu.sku = "mi100";
  EXPECT_EQ(Compared(before, after).result.exit_code(), 2);
}

TEST_F(TwoRuns, ShowANewFindingThatNoResultCarries) {
  const auto finding = [&](int gpu) {
    return Finding{"ecc-correctable", Severity::kWarn, before.node.gpus[gpu].pci, "3 errors\nmore"};
  };
  before.later = {finding(0)};
  after.later = {finding(0), finding(1)};
  EXPECT_THAT(found(), ElementsAre("n0/1 new-finding: ecc-correctable: 3 errors"));
}

TEST_F(TwoRuns, CountALaterRunThatNeverEnded) {
  before.finished = false;
  EXPECT_THAT(found(), IsEmpty());
  after.finished = false;
  EXPECT_THAT(found(), ElementsAre(StartsWith("n0 unfinished-run: the run never ended")));
}

TEST_F(TwoRuns, NoticeThatASiteFileWasEdited) {
  before.start.config = after.start.config = TextFile{"site.toml", "floor = 1"};
  EXPECT_THAT(Compared(before, after).result.changes, IsEmpty());
  after.start.config->text = "floor = 2";
  const Compared compared(before, after);
  ASSERT_EQ(compared.result.changes.size(), 1);
  EXPECT_THAT(describe(compared.result.changes[0]), StartsWith("--config: site.toml (hash "));
}

TEST_F(TwoRuns, ListWhatChangedWithoutCountingIt) {
  after.versions = {{"amdgpu", "6.12.12"}, {"hip", "6.4"}};
  after.node.amdgpu_parameters["noretry"] = "0";
  after.node.kernel_command_line = "root=/dev/sda pci=realloc  x-y=\"a b\" iommu=off\n";
  for (Gpu& gpu : after.node.gpus) gpu.firmware["mec"] = "96";
  const Compared compared(before, after);
  Lines changes;
  for (const SettingChange& change : compared.result.changes) changes.push_back(describe(change));
  EXPECT_THAT(
      changes,
      ElementsAre("amdgpu version: 6.8.5 -> 6.12.12", "amdgpu.noretry: -1 -> 0",
                  "hip version: unknown -> 6.4", "kernel parameter iommu: pt -> off",
                  "kernel parameter pci: not given -> realloc",
                  "kernel parameter quiet: given -> not given",
                  "kernel parameter x_y: not given -> a b", "firmware mec of GPU 0, 1: 92 -> 96"));
  EXPECT_EQ(compared.result.exit_code(), 0);
}

}  // namespace
}  // namespace gpuqual::test
