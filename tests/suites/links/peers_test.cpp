// The peer checks on a virtual node of three GPUs, the fewest that tell a GPU from a link.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;

FinishedRun run_peers(const std::string& check, const std::string& fault) {
  return FinishedRun({"--virtual", "3xmi210", "--level", "standard", "--xnack", "off", "--filter",
                      check, "--inject", fault});
}

TEST(PeerFault, AGpuWhoseLinksAreAllSlowIsNamedAlone) {
  const FinishedRun run = run_peers("Peer.Kernel", "slow-link:gpu=1");
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), ElementsAre("slow-link@" + run.report.pci_of(1)));

  std::vector<std::string> names;
  for (const Json& figure : run.report.result("Peer.Kernel", nullptr, "off")["measurements"]) {
    names.push_back(figure["name"]);
  }
  EXPECT_THAT(names,
              ElementsAre("GPU 0 to GPU 1", "GPU 1 to GPU 0", "GPU 0 with GPU 1", "GPU 0 to GPU 2",
                          "GPU 2 to GPU 0", "GPU 0 with GPU 2", "GPU 1 to GPU 2", "GPU 2 to GPU 1",
                          "GPU 1 with GPU 2", "GPU 0 to all", "GPU 2 to all"));
}

TEST(PeerFault, OneSlowLinkNamesBothEnds) {
  const FinishedRun run = run_peers("Peer.CopyEngine", "slow-link:gpu=2,peer=0,factor=0.3");
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), ElementsAre("slow-link@" + run.report.pci_of(0),
                                                 "slow-link@" + run.report.pci_of(2)));
}

TEST(PeerFault, AGpuThatLosesItsCopiesIsNamedAlone) {
  const FinishedRun run = run_peers("Peer.CopyEngine", "dropped-copy:gpu=1,every=1");
  EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
  // It also loses the copies by which it shows what it has received. Where kernels do its sending,
  // which the report must say, it loses no others.
  if (run.outcome.output.find("may give peer copies to a kernel") != std::string::npos) {
    EXPECT_THAT(run.report.findings(), ElementsAre("wrong-result@" + run.report.pci_of(1)));
    return;
  }
  EXPECT_THAT(run.report.findings(), ElementsAre("peer-corruption@" + run.report.pci_of(1),
                                                 "wrong-result@" + run.report.pci_of(1)));
}

TEST(PeerFault, OfTwoGpusOnlyTheFaultyOneIsNamed) {
  // The second spoils what it reads, so the data of its healthy peer seems to arrive wrong.
  for (const char* fault : {"slow-link:gpu=1", "bad-load:gpu=1,cu=0"}) {
    const FinishedRun run(
        {"--virtual", "2xmi210", "--xnack", "off", "--filter", "Peer.Kernel", "--inject", fault});
    EXPECT_EQ(run.outcome.code, 1) << run.outcome.output;
    EXPECT_THAT(run.report.findings(), testing::Each(testing::EndsWith(run.report.pci_of(1))));
  }
}

TEST(PeerFault, ALinkMustEndAtAnotherGpu) {
  for (const char* fault : {"slow-link:gpu=1,peer=1", "slow-link:peer=2"}) {
    const Outcome outcome = gpuqual({"virtual", "2xmi210", "--inject", fault, "--", "true"});
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.output, testing::HasSubstr("another GPU of 2xmi210"));
  }
}

TEST(CopyEngines, ARunThatIsKeptFromThemSaysSo) {
  const FinishedRun run({"--virtual", "mi210", "--filter", "Copy.Pinned", "--xnack", "off"},
                        {{"HSA_ENABLE_SDMA", "0"}});
  EXPECT_EQ(run.report.result("Copy.Pinned", 0, "off")["status"], "pass");
  EXPECT_THAT(run.outcome.output,
              testing::HasSubstr("with HSA_ENABLE_SDMA=0, kernels do the copying"));
}

}  // namespace
}  // namespace gpuqual::test
