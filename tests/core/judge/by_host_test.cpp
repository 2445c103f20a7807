// Two folders of runs, paired by host.
#include <random>

#include "core/base/text.hpp"
#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

struct TwoFleets : testing::Test {
  static void scale(MadeRun& run, double share) {
    for (Result& result : run.results) result.measurements.at(0).value *= share;
  }

  // A run's folder is named after its place in its list.
  std::optional<RunComparison> compare() {
    runs.clear();
    for (const auto& [folder, side] : {std::pair{"old", &before}, {"new", &after}}) {
      for (const MadeRun& run : *side) {
        runs.emplace_back(run.digest()).folder = fmt::format("{}/{}", folder, &run - side->data());
      }
    }
    return compare_by_host(runs, {"old", "new", before.size()});
  }

  // The folder of each run that something was found in, with the first thing.
  Lines found() {
    const RunComparison result = compare().value();
    Lines all;
    for (const SuspectRun& suspect : suspects_of(result)) {
      all.push_back(suspect.run->folder.string() + ' ' +
                    (suspect.problems.empty() ? to_string(suspect.outliers[0]->kind)
                                              : suspect.problems[0]->kind));
    }
    return all;
  }

  std::vector<MadeRun> before = made_fleet(3);
  std::vector<MadeRun> after = made_fleet(3);
  std::vector<RunDigest> runs;
};

TEST_F(TwoFleets, HoldEachHostAgainstItselfAndListAChangeOnce) {
  scale(before[0], 0.8);
  scale(after[0], 0.8);
  std::swap(after[0], after[2]);
  for (MadeRun& run : after) run.versions["amdgpu"] = "6.12";
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(texts_of(compare()->changes, [](const auto& change) { return describe(change); }),
              ElementsAre("amdgpu version: 6.8.5 -> 6.12, on 3 hosts: n0, n1, n2"));
  for (MadeRun& run : after) scale(run, 0.92);
  EXPECT_THAT(found(), UnorderedElementsAre("new/0 slower", "new/1 slower", "new/2 slower"));
}

TEST_F(TwoFleets, CountAHostThatIsGoneAndANewOneOnlyIfItFailed) {
  after[2].start.host = "n7";
  EXPECT_THAT(found(), ElementsAre("old/2 missing-host"));
  EXPECT_THAT(compare()->notes, ElementsAre("Not compared, for want of an earlier run: n7"));
  after[2].triad(0).status = Status::kFail;
  EXPECT_THAT(found(), ElementsAre("new/2 failed-node", "old/2 missing-host"));
}

TEST_F(TwoFleets, KnowAHostInAnyCaseAndWithOrWithoutItsDomain) {
  after[0].start.host = "N0";
  after[1].start.host = "n1.Cluster.example.";
  before[2].start.host = "n2.cluster";
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(compare()->changes, IsEmpty());
  for (auto* side : {&before, &after}) {
    side->at(0).start.host = "n0.rack1";
    side->at(1).start.host = "n0.rack2";
  }
  after[1].start.host = "n0.rack3";
  EXPECT_THAT(found(), ElementsAre("old/1 missing-host"));
}

TEST_F(TwoFleets, FollowARenamedHostByItsCards) {
  for (MadeRun& run : after) run.start.host += "-pod";
  EXPECT_FALSE(compare());
  for (size_t i = 0; i < 3; ++i) {
    before[i].node.gpus[0].unique_id = after[i].node.gpus[0].unique_id = std::to_string(i);
  }
  scale(after[1], 0.9);
  EXPECT_THAT(found(), ElementsAre("new/1 slower"));
}

TEST_F(TwoFleets, JudgeEveryLaterRunOfAHostAgainstItsLatestGoodOne) {
  scale(before[0], 1.5);
  before.emplace_back("n0").start.started = "2026-01-02T00:00:00Z";
  before.emplace_back("n0").start.started = "2026-01-03T00:00:00Z";
  before.back().triad(0).status = Status::kHang;
  after[0] = MadeRun("n2");
  after.insert(after.end(), {MadeRun("n1"), MadeRun("n1"), MadeRun("n0"), MadeRun("n0")});
  after[5].triad(0).status = Status::kHang;
  EXPECT_THAT(found(), ElementsAre("new/5 failing"));
  EXPECT_THAT(compare()->notes, Contains(HasSubstr("fits better: old/0, old/4")));
}

TEST_F(TwoFleets, MissNoCheckThatAnotherRunOfTheHostHas) {
  const auto only = [](Xnack mode) {
    MadeRun run("n0");
    std::erase_if(run.results, [&](const Result& result) { return result.xnack != mode; });
    return run;
  };
  before = {MadeRun("n0")};
  after = {only(Xnack::kOff), only(Xnack::kOn)};
  EXPECT_THAT(found(), IsEmpty());
  std::swap(before, after);
  after[0].bandwidth(0, Xnack::kOn).value = after[0].bandwidth(0, Xnack::kOff).value = 900;
  EXPECT_EQ(compare()->outliers.size(), 2);
  after = {only(Xnack::kOff)};
  EXPECT_THAT(found(), ElementsAre("new/0 missing-results"));
}

TEST_F(TwoFleets, ThatAreLargeAndNoisyRaiseOnlyTrueAlarms) {
  std::mt19937 random(1);
  std::normal_distribution noise(1000.0, 12.0);
  before = after = made_fleet(100, 8);
  for (auto* side : {&before, &after}) {
    for (MadeRun& run : *side) {
      for (Result& result : run.results) result.measurements[0].value = noise(random);
    }
  }
  after[77].bandwidth(5).value = 850;
  EXPECT_THAT(found(), ElementsAre("new/77 slower"));
  for (MadeRun& run : after) scale(run, 0.92);
  EXPECT_EQ(found().size(), 100);
}

TEST_F(TwoFleets, DoNotTakeASlowHalfForNoise) {
  before = after = made_fleet(20);
  for (int node = 0; node < 10; ++node) scale(after[node], 0.92);
  EXPECT_EQ(found().size(), 10);
}

}  // namespace
}  // namespace gpuqual::test
