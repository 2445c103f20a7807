#include <random>

#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

struct TenNodes : testing::Test {
  Lines found() const { return Compared(fleet).found(); }
  Lines notes() const { return Compared(fleet).result.notes; }

  std::vector<MadeRun> fleet = made_fleet(10);
};

TEST_F(TenNodes, WithAMadOfZeroStillHaveAMargin) {
  fleet[2].bandwidth(0).value = 970;
  EXPECT_EQ(Compared(fleet).result.exit_code(), 0);
  fleet[3].bandwidth(1).value = 920;
  EXPECT_THAT(found(), ElementsAre("n3/1 Bandwidth.Triad, XNACK on: bandwidth 920 GB/s is 8.0% "
                                   "behind the median of 20, 1000 GB/s (margin 5.0%)"));
}

TEST_F(TenNodes, CompareOnlyLikeGpusInOneMode) {
  for (int node = 0; node < 10; ++node) {
    for (Gpu& gpu : fleet[node].node.gpus) {
      if (node < 3) gpu.sku = "mi100";
      fleet[node].bandwidth(gpu.index).value = node < 3 ? 400 : 800;
    }
  }
  EXPECT_THAT(found(), IsEmpty());
  fleet[0].bandwidth(0).value = 360;
  EXPECT_THAT(found(), ElementsAre(HasSubstr("10.0% behind the median of 6, 400 GB/s")));
}

TEST_F(TenNodes, CompareAFigureThatDependsOnTheSlotWithinTheSlot) {
  const auto transfer = [&](int node, int gpu, double off, double on) {
    fleet[node].measure({"Transfer.Host", gpu, Xnack::kOff}, off,
                        {.steadiness = Steadiness::kByPlace});
    fleet[node].measure({"Transfer.Host", gpu, Xnack::kOn}, on,
                        {.steadiness = Steadiness::kByPlace});
  };
  for (int node = 0; node < 10; ++node) {
    transfer(node, 0, node == 4 ? 25 : 50, node == 4 || node == 7 ? 25 : 50);
    transfer(node, 1, 25, 25);
  }
  EXPECT_THAT(found(), ElementsAre(StartsWith("n4/0 Transfer.Host, XNACK off"),
                                   StartsWith("n4/0 Transfer.Host, XNACK on")));
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("The furthest is on n7")));
}

TEST_F(TenNodes, SaySoWhenHalfAreSlow) {
  for (int node = 0; node < 5; ++node) {
    fleet[node].bandwidth(0).value = fleet[node].bandwidth(1).value = 900;
  }
  EXPECT_THAT(notes(), Contains(HasSubstr("half of the GPUs are slow: Bandwidth.Triad bandwidth")));
}

TEST_F(TenNodes, ShowFailuresEvenIfAllFail) {
  fleet[5].triad(1).status = Status::kHang;
  EXPECT_THAT(found(), ElementsAre("n5/1 Bandwidth.Triad, XNACK on: hang",
                                   "n5 failed-node: a check failed"));
  for (MadeRun& run : fleet) run.triad(1).status = Status::kHang;
  EXPECT_EQ(headline_of(Compared(fleet).result), "10 of 10 nodes stand out");
}

TEST_F(TenNodes, ShowOnlyRareWarnings) {
  for (MadeRun& run : fleet) {
    run.add({"Launch.Arguments", 0}, Status::kWarn);
    run.later = {Finding{"slow-kernargs", Severity::kWarn}};
  }
  fleet[1].triad(0).status = Status::kWarn;
  fleet[2].later.emplace_back(
      Finding{"pcie-replays", Severity::kWarn, "0000:13:00.0", "9 replays"});
  EXPECT_THAT(found(), ElementsAre("n1/0 Bandwidth.Triad, XNACK on: warn",
                                   "n2/1 rare-finding: pcie-replays: 9 replays"));
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("no outlier: Launch.Arguments")));
}

TEST_F(TenNodes, ShowMissingResultsAndUnfinishedRuns) {
  for (int node = 0; node < 9; ++node) fleet[node].add({"Power.Cap", 0});
  fleet[0].add({"Extra.Check", 0});
  fleet[6].finished = false;
  EXPECT_THAT(found(),
              ElementsAre(StartsWith("n6 unfinished-run"),
                          "n9/0 missing-results: its like ran, and it did not: Power.Cap"));
}

TEST_F(TenNodes, ShowOddFirmwareVersionsAndGpus) {
  fleet[1].node.gpus[1].firmware["mec"] = "78";
  fleet[2].versions["amdgpu"] = "6.3.6";
  fleet[3].node.kernel_command_line = "quiet";
  fleet[4] = MadeRun("n4", 1);
  fleet[5].node.amdgpu_parameters["noretry"] = "1";
  *fleet[6].node.kernel_command_line += " nosmt";
  EXPECT_THAT(found(), UnorderedElementsAre(
                           "n1/1 firmware mec: 78 on 1 GPU, against 92 on 18",
                           "n2 amdgpu version: 6.3.6 on 1 node, against 6.8.5 on 9",
                           "n3 kernel parameter iommu: not given on 1 node, against pt on 9",
                           "n4 GPUs: 1 x mi210, 104 CUs on 1 node, against 2 x mi210, 104 CUs on 9",
                           "n5 amdgpu.noretry: 1 on 1 node, against -1 on 9",
                           "n6 kernel parameter nosmt: given on 1 node, against not given on 9"));
}

TEST_F(TenNodes, TakeNeitherUnknownNorPerHostSettingsForOdd) {
  for (MadeRun& run : fleet) *run.node.kernel_command_line += " wwid=" + run.start.host;
  fleet[1].node.gpus[0].firmware.clear();
  fleet[2].versions.clear();
  fleet[3].node.kernel_command_line.reset();
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(TenNodes, ShowLessMemoryButRankNoCountOfFaults) {
  for (MadeRun& run : fleet) {
    for (Gpu& gpu : run.node.gpus) gpu.memory_bytes = uint64_t{64} << 30;
    run.add({"Ras.RetiredPages", 0}).measurements = {{"retired_pages", 0, "pages"}};
  }
  fleet[2].results.back().measurements[0].value = 3;
  fleet[3].node.gpus[1].memory_bytes -= 16 << 20;
  fleet[4].node.gpus[1].memory_bytes = uint64_t{59} << 30;
  EXPECT_THAT(found(),
              ElementsAre("n4/1 memory of mi210, 104 CUs: 59 GiB on 1 GPU, against 64 GiB on 19"));
}

TEST_F(TenNodes, NameARunThatHasNoLike) {
  for (Gpu& gpu : fleet[8].node.gpus) gpu.sku = "mi100";
  EXPECT_THAT(notes(), ElementsAre("No other run has the GPUs and the checks of n8 (runs/n8)"));
}

TEST(TwoNodes, AreHeldAgainstTheBetterWhicheverComesFirst) {
  for (const int slow : {0, 1}) {
    std::vector<MadeRun> fleet = made_fleet(2, 1);
    fleet[slow].bandwidth(0).value = 920;
    EXPECT_THAT(Compared(fleet).found(), ElementsAre(StartsWith(fmt::format("n{}/0", slow))));
  }
}

// A fixed 5% would raise some 100 alarms here, and 3.5 standard deviations some 4.
TEST(ALargeNoisyFleet, RaisesOnlyTheTrueAlarm) {
  std::mt19937 random(1);
  std::normal_distribution noise(1000.0, 20.0);
  std::vector<MadeRun> fleet = made_fleet(1000, 8);
  for (MadeRun& run : fleet) {
    for (Result& result : run.results) result.measurements[0].value = noise(random);
  }
  fleet[777].bandwidth(5).value = 850;
  EXPECT_THAT(Compared(fleet).found(), ElementsAre(StartsWith("n777/5 Bandwidth.Triad")));
}

}  // namespace
}  // namespace gpuqual::test
