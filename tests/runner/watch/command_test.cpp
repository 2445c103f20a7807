// `gpuqual watch` on virtual nodes. benchmarks/watch-cases has the longer cases.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kMadeUpJob = GPUQUAL_BINARY_DIR "/tests/bin/made-up-job";

TEST(Watch, FindsAHungKernelOfAJobThatKeepsPrinting) {
  const Scratch folder;
  Child watch({built("gpuqual"), "watch", "--virtual", "mi210", "--inject", "kernel-hang",
               "--timeout", "3s", "--out", folder / "out", "--", kMadeUpJob, "block=1"});
  await("the news", [&] {
    return folder.read("out/events.jsonl").find("stuck on one kernel") != std::string::npos;
  });
  kill(watch.pid(), SIGINT);
  const Outcome outcome = finish(watch);
  EXPECT_EQ(outcome.code, 1) << outcome.output;
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("alive 2"), HasSubstr("Likely: GPU 0"), HasSubstr("REHEARSAL")));
  const Report report(folder.read("out/report.json"));
  EXPECT_THAT(report.findings(), ElementsAre("hang@" + report.pci_of(0)));
  EXPECT_FALSE(report.result("Watch", 0, nullptr)["evidence"]["threads"].empty());
  EXPECT_THAT(folder.read("out/telemetry.csv"), HasSubstr("waiting_threads"));
  EXPECT_EQ(gpuqual({"report", folder / "out", "--format", "text"}).code, 1);
}

TEST(Watch, ListsAndWatchesAProcessThatItLeavesAlone) {
  const Scratch folder;
  const std::string script = R"sh(
    "$1" seconds=600 block=1 >/dev/null & job=$!
    until "$0" info | grep "process  *$job (made-up-job)"; do sleep 1; done
    "$0" watch --pid $job --duration 3s --out "$2"
    kill $job && echo "it was alive")sh";
  const Outcome outcome = gpuqual(
      {"virtual", "mi210", "--", "sh", "-c", script, built("gpuqual"), kMadeUpJob, folder / "out"});
  EXPECT_THAT(outcome.output, HasSubstr("it was alive"));
  const Report report(folder.read("out/report.json"));
  EXPECT_GT(report.result("Watch", 0, nullptr)["telemetry"]["sensors"]["processes"]["max"], 0);
  EXPECT_THAT(report.json["watched"], HasSubstr("(made-up-job)"));
}

TEST(Watch, NeitherNoUseNorAFailedCommandIsAPass) {
  const Scratch folder;
  const auto watch = [&](const std::string& name, const std::string& script) {
    return gpuqual(
        {"watch", "--virtual", "mi210", "--out", folder / name, "--", "sh", "-c", script});
  };
  const Outcome idle = watch("idle", "true");
  EXPECT_EQ(idle.code, 3);
  EXPECT_THAT(idle.output, HasSubstr("INCONCLUSIVE: the job had no GPU at work"));
  EXPECT_EQ(watch("fails", "exit 4").code, 1);
  EXPECT_THAT(Report(folder.read("fails/report.json")).findings(), ElementsAre("test-failed"));
  EXPECT_EQ(watch("logs", "echo 'amdgpu 0000:03:00.0: amdgpu: GPU reset begin!' >/dev/kmsg").code,
            1);
  EXPECT_THAT(Report(folder.read("logs/report.json")).findings(),
              ElementsAre("gpu-reset@0000:03:00.0"));
}

TEST(Watch, LetsAnUnusedGpuSleep) {
  const std::string script = R"sh(
    power=/sys/class/drm/renderD128/device/power
    echo 1500 >$power/autosuspend_delay_ms
    "$0" watch --duration 60s --out "$1" -- \
      sh -c "sleep 1; until grep suspended $power/runtime_status; do sleep 1; done")sh";
  const Scratch folder;
  const Outcome outcome = gpuqual({"virtual", "mi25", "--driver", "runpm=1", "--", "sh", "-c",
                                   script, built("gpuqual"), folder / "out"});
  EXPECT_EQ(outcome.code, 3) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("\nsuspended\n"));
}

TEST(Watch, RefusesBadArguments) {
  for (const Words& words : {Words{"watch", "--pid", "2147483647"},
                             {"watch", "--pid", "x"},
                             {"watch", "--pid", "1", "--", "true"},
                             {"watch", "--"},
                             {"watch", "--virtual", "mi210", "--", "/no/such/program"}}) {
    EXPECT_EQ(gpuqual(words).code, 2) << words.back();
  }
}

}  // namespace
}  // namespace gpuqual::test
