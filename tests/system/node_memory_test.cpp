// What happens between two runs is not lost.
#include <gmock/gmock.h>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class BetweenRuns : public InShell {
 protected:
  // The script can call `look NAME [OPTION...]` for a passive run, and `log TEXT` for GPU 1.
  // Each call is a new boot of the same machine.
  Outcome boot(const std::string& node, const std::string& script) const {
    return sh_on(node, R"(export GPUQUAL_MEMORY_DIR="$PWD/memory"
      look() { out=$1; shift; gpuqual run --filter Node.GpusPresent,Ras --out "$out" "$@"; }
      log() { echo "<3>amdgpu 0000:23:00.0: amdgpu: $1" >/dev/kmsg; }
    )" + script);
  }

  std::set<std::string> found(const std::string& run) const { return report(run).findings(); }
  std::string not_covered(const std::string& run) const {
    return dump(report(run).json["not_covered"]);
  }
};

TEST_F(BetweenRuns, AGpuThatIsGoneKeepsItsNumberAndFailsUntilItIsAcknowledged) {
  boot("2xmi210", "look first");
  const Outcome outcome = boot("2xmi210 --inject lost-gpu:gpu=0,seconds=0",
                               "look gone; look still; gpuqual acknowledge; look accepted");
  EXPECT_THAT(found("gone"), ElementsAre("missing-gpu@0000:03:00.0"));
  EXPECT_EQ(report("gone").pci_of(1), "0000:23:00.0");
  EXPECT_EQ(report("still").json["verdict"], "fail");
  EXPECT_THAT(outcome.output, HasSubstr("Accepted that the GPU at 0000:03:00.0 is gone."));
  EXPECT_THAT(found("accepted"), IsEmpty());
}

TEST_F(BetweenRuns, TheCountOfGpusIsUncheckedUntilSomeoneConfirmsIt) {
  boot("2xmi210",
       "look wrong --expect 3xmi210; look unsure; look right --expect 2xmi210; look sure");
  EXPECT_THAT(not_covered("unsure"), HasSubstr("the count of GPUs is unchecked"));
  EXPECT_THAT(not_covered("sure"), Not(HasSubstr("count")));
}

TEST_F(BetweenRuns, ThrottlingWarnsAndAThermalShutdownFails) {
  boot("2xmi210", R"(
    log "WARN: GPU thermal throttling temperature reached, expect performance decrease."
    look throttled
    log "ERROR: System is going to shutdown due to GPU SW CTF!"
    look overheated)");
  EXPECT_THAT(found("throttled"), ElementsAre("thermal@0000:23:00.0"));
  EXPECT_EQ(report("throttled").json["verdict"], "pass");
  EXPECT_EQ(report("overheated").json["verdict"], "fail");
}

TEST_F(BetweenRuns, WithNoMemoryThePeersOfAnAbsentGpuTell) {
  for (const std::string node : {"8xmi300x", "2xmi250"}) {
    const Outcome outcome = sh_on(node + " --inject lost-gpu:gpu=1,seconds=0",
                                  "rm -rf out; " + cheap_run_ + "--out out");
    EXPECT_THAT(found("out"), ElementsAre("missing-gpu")) << outcome.output;
  }
}

TEST_F(BetweenRuns, AResetFailsUntilItsGpuPassesAnActiveRun) {
  boot("2xmi210", R"sh(
    look before
    log "[gfxhub0] no-retry page fault (src_id:0 ring:0 vmid:8 pasid:32769)"
    look fault
    log "GPU reset begin!"
    look reset)sh");
  boot("2xmi210", R"(
    gpuqual run --filter Runtime.Answers --xnack off
    look still
    gpuqual run --gpus 1 --xnack off --strict --out active
    look cleared)");
  EXPECT_THAT(found("fault"), IsEmpty());
  EXPECT_THAT(found("reset"), ElementsAre("gpu-reset@0000:23:00.0"));
  EXPECT_THAT(found("still"), ElementsAre("gpu-reset@0000:23:00.0"));
  EXPECT_EQ(report("active").json["verdict"], "pass");
  EXPECT_THAT(dump(report("active").json["findings"]), HasSubstr("recovered"));
  EXPECT_THAT(found("cleared"), IsEmpty());
}

TEST_F(BetweenRuns, AnUncorrectableErrorOutlivesARebootAndAPassingRun) {
  boot("2xmi210 --inject ecc-uncorrectable:gpu=1", "look first");
  boot("2xmi210", R"(
    gpuqual run --filter Runtime.Answers --gpus 1 --xnack off
    look other --gpus 0; look rebooted; gpuqual acknowledge; look accepted)");
  EXPECT_THAT(found("other"), IsEmpty());
  EXPECT_THAT(found("rebooted"), ElementsAre("ras-uncorrectable@0000:23:00.0"));
  EXPECT_THAT(found("accepted"), IsEmpty());
}

TEST_F(BetweenRuns, ErrorsOnRecordCanBeAcceptedAndRetiredPagesThatGrowWarn) {
  boot("mi210 --inject ecc-uncorrectable --inject bad-pages:count=2",
       "gpuqual acknowledge; look accepted --strict");
  boot("mi210 --inject bad-pages:count=5", "look grown");
  EXPECT_EQ(report("accepted").json["verdict"], "pass");
  EXPECT_THAT(found("grown"), ElementsAre("bad-page@0000:03:00.0"));
  EXPECT_THAT(dump(report("grown").json["findings"]), HasSubstr("rose from 3 to 5"));
}

TEST_F(BetweenRuns, WithNowhereToRememberTheRunSaysSoAndARecoveredResetOnlyWarns) {
  folder_.write("memory", "a file where the folder should be");
  boot("2xmi210", "log 'GPU reset begin!'; look out");
  EXPECT_EQ(report().json["verdict"], "pass");
  EXPECT_THAT(found("out"), ElementsAre("gpu-reset@0000:23:00.0"));
  EXPECT_THAT(not_covered("out"), HasSubstr("this run is not remembered"));
}

TEST_F(BetweenRuns, ADamagedMemoryIsNoPassAndIsKeptWhenItIsReplaced) {
  folder_.write("memory/rehearsal.json", "{\"version\": 1, \"devi");
  boot("mi210", "look damaged; gpuqual acknowledge; look fresh");
  EXPECT_EQ(report("damaged").json["verdict"], "inconclusive");
  EXPECT_EQ(folder_.read("memory/rehearsal.json.damaged"), "{\"version\": 1, \"devi");
  EXPECT_EQ(report("fresh").json["verdict"], "pass");
}

}  // namespace
}  // namespace gpuqual::test
