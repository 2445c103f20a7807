// `gpuqual bundle` on a made-up run, unpacked by the system's tar.
#include <gmock/gmock.h>

#include "reports/formats.hpp"
#include "tests/support/made_run.hpp"
#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

class BundleCommand : public InShell {
 protected:
  BundleCommand() {
    MadeRun run("Zebra17.hpc.plantsite.edu");
    run.start.command = "gpuqual run -- /home/quentin/train --token 'tok&en\"9<x'";
    run.node.gpus[0].unique_id = "9e3779b97f4a7c15";
    run.node.gpus[0].serial = "CARDPLANT";
    run.node.host.serial = "CHASSISPLANT";
    run.triad(0).worsen(Status::kFail, "ZEBRA17 lost 10.9.8.7 with tok&en\"9<x");
    run.triad(0).notes["quentin"] = std::string(35, '-') + "zebra17";
    run.write(folder_ / "out");
    write_reports(read_run(folder_ / "out"), folder_ / "out");
    folder_.write("out/logs/zebra17-quentin.log", "hive 0x9E3779B97F4A7C15 envsecret77\n");
    folder_.write("out/fleet.json",
                  R"({"nodes": [{"node": "okapi9", "reason": "okapi9 is down"}]})");
    folder_.write("out/core", "\177ELF UNRELATED=outsider");
    folder_.write("private/key", "outsider");
  }

  // The archive's own listing, and then all its text.
  std::string bundled(const std::string& options) const {
    const Outcome outcome =
        sh("ln -s ../private/key out/link; ln -s ../private out/linked; UNRELATED=outsider "
           "HSA_XNACK=1 NCCL_X_TOKEN=envsecret77 ROCM_PATH=/home/quentin/rocm "
           "gpuqual bundle out --out b.tgz " +
           options + " >said && tar xzf b.tgz && tar tvzf b.tgz && tar xzOf b.tgz");
    EXPECT_EQ(outcome.code, 0) << folder_.read("said");
    return outcome.output;
  }
};

TEST_F(BundleCommand, AnswersTheFormAndTakesNothingElse) {
  const std::string all = bundled("");
  EXPECT_THAT(all, Not(HasSubstr("outsider")));
  EXPECT_THAT(all, HasSubstr(" 0/0 "));
  EXPECT_EQ(folder_.read("gpuqual-bundle/run/events.jsonl"), folder_.read("out/events.jsonl"));
  const std::string form = folder_.read("gpuqual-bundle/summary.md");
  for (const char* part :
       {"### Operating System", "### CPU", "mi210, gfx90a", "firmware: mec 92", "9e3779b97f4a7c15",
        "HSA_XNACK=1", "FAIL: ", "link: it is a link", "core: it is not text"}) {
    EXPECT_THAT(form, HasSubstr(part));
  }
  EXPECT_THAT(form, Not(HasSubstr("envsecret77")));
}

TEST_F(BundleCommand, RedactedHasNoPlantedWordAndStillOpens) {
  const std::string all = lower_case(bundled("--redact"));
  for (const char* planted :
       {"zebra", "ebra17", "plantsite", "quentin", "tok&", "9<x", "envsecret", "10.9.8.7",
        "9e3779b9", "outsider", "cardplant", "chassisplant", "okapi"}) {
    EXPECT_EQ(all.find(planted), std::string::npos) << planted;
  }
  EXPECT_EQ(report("gpuqual-bundle/run").json["verdict"], "fail");
  const Outcome again = sh("gpuqual report gpuqual-bundle/run --format text");
  EXPECT_EQ(again.code, 1);
  EXPECT_THAT(again.output, HasSubstr("(host-"));
}

TEST_F(BundleCommand, HasTheStacksOfAProcess) {
  folder_.write("bin/eu-stack", "#!/bin/sh\necho \"#0 hsa_signal_wait of $5\"\n");
  const Outcome outcome =
      sh("chmod +x bin/*; sleep 600 & PATH=$PWD/bin:$PATH gpuqual bundle out --out b.tar --pid $!; "
         "kill $!; tar xOf b.tar gpuqual-bundle/stacks-$!.txt | grep \"hsa_signal_wait of $!\"");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
}

TEST_F(BundleCommand, RefusesWhatWouldLoseOrLeak) {
  for (const auto& [arguments, cause] :
       {std::pair{"private --out b.tgz", "holds no run"},
        std::pair{"out --out private/key", "exists"}, std::pair{"out --out b.zip", ".tar.gz"},
        std::pair{"out --out no/b.tgz", "does not exist"}}) {
    const Outcome outcome = sh(std::string("gpuqual bundle ") + arguments);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
  EXPECT_EQ(folder_.read("private/key"), "outsider");
}

}  // namespace
}  // namespace gpuqual::test
