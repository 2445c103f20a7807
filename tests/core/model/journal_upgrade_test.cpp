// Release 1's journals get the fields that it kept in sentences.
#include <gmock/gmock.h>

#include <csignal>

#include "core/judge/coverage.hpp"
#include "core/judge/run.hpp"

namespace gpuqual::test {
namespace {

gpuqual::Run stored_run(const std::string& name) {
  return read_run(GPUQUAL_SOURCE_DIR "/tests/system/release-1/" + name);
}

TEST(JournalUpgrade, AFindingGetsItsCheckItsCategoryAndItsSignal) {
  const gpuqual::Run run = stored_run("interrupted");
  EXPECT_EQ(run.start.filter, "Runtime.Answers,Copy.Pinned");
  const Finding& crash = run.findings.at(0);
  EXPECT_EQ(crash.source, (Case{"Copy.Pinned", 0, Xnack::kOff}));
  EXPECT_EQ(crash.signal, SIGKILL);
  EXPECT_EQ(stored_run("failing").findings.at(0).category, Category::kSpeed);
}

TEST(JournalUpgrade, AMeasurementGetsItsStatusAndItsLink) {
  const gpuqual::Run run = stored_run("failing");
  const auto of = [&](const char* check, std::optional<int> gpu) {
    return run.results.at(run.latest({check, gpu, Xnack::kOff})).measurements;
  };
  EXPECT_EQ(of("Compute.FmaFp32", 0).at(0).status, Status::kPass);
  EXPECT_EQ(of("Compute.FmaFp32", 1).at(0).status, Status::kFail);  // by its siblings alone
  EXPECT_EQ(of("Bandwidth.Triad", 2).at(0).status, Status::kFail);
  const std::vector<Measurement> links = of("Peer.Kernel", std::nullopt);
  EXPECT_EQ(links.at(1).link, (Link{1, 0, false}));
  EXPECT_EQ(links.at(2).link, (Link{0, 1, true}));
  EXPECT_EQ(links.back().link, (Link{links.back().link.value().from, std::nullopt}));
  EXPECT_EQ(links.at(0).ranking.value().steadiness, Steadiness::kByPlace);
}

TEST(JournalUpgrade, HeatThatWentUnwatchedIsAGap) {
  EXPECT_THAT(coverage_gaps(stored_run("unwatched-burn")),
              testing::Contains(testing::Field(&CoverageGap::reason,
                                               testing::HasSubstr("temperature not watched"))));
}

}  // namespace

}  // namespace gpuqual::test
