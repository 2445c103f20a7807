// `run --resume`. A journal that is cut after some line is exactly what a kill there leaves.
#include <gmock/gmock.h>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Resuming : public InShell {
 protected:
  // `begin [OPTION...]` leaves a run that was killed in Ras.PcieErrors, and `reboot` makes all of
  // it so far that of an earlier boot.
  Outcome on(const std::string& node, const std::string& script) const {
    return sh_on(node, R"sh(
      kill_in_check() {
        sed -i '/"check_started","check":"Ras.PcieErrors"/,${//!d}' out/events.jsonl
        rm out/report.json
      }
      begin() { gpuqual run --filter Ras --out out "$@" >/dev/null; kill_in_check; }
      reboot() { sed -i 's/"boot_id":"/&0/' out/events.jsonl; }
      resume() { gpuqual run --resume out; }
    )sh" + script);
  }
};

TEST_F(Resuming, AfterAKillEachCheckHasOneResultAndTheRunCanPass) {
  const Outcome outcome = on("mi210", R"(
    begin; printf '{"type":"result","check":"Ras.Pc' >>out/events.jsonl
    resume; sed -i '/"resumed"/q' out/events.jsonl; cd /; gpuqual run --resume "$OLDPWD/out")");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_EQ(report().json["results"].size(), 4U);
  EXPECT_EQ(report().result("Ras.PcieErrors", 0, nullptr)["status"], "pass");
  EXPECT_THAT(outcome.output, HasSubstr("resumed 2 times"));

  const std::string journal = folder_.read("out/events.jsonl");
  EXPECT_THAT(last_line(sh("gpuqual run --resume out --virtual mi210")), StartsWith("PASS"));
  EXPECT_EQ(folder_.read("out/events.jsonl"), journal);
}

TEST_F(Resuming, ARebootFailsTheCheckThatWasRunning) {
  EXPECT_EQ(on("mi210", "begin; reboot; resume").code, 1);
  EXPECT_THAT(report().findings(), ElementsAre("node-rebooted@0000:03:00.0"));
  EXPECT_EQ(report().result("Ras.PcieErrors", 0, nullptr)["status"], "crash");
  EXPECT_EQ(report().result("Ras.RetiredPages", 0, nullptr)["status"], "pass");
}

TEST_F(Resuming, ANodeThatKeepsGoingDownIsGivenUp) {
  const Outcome outcome = on("mi210", R"(begin
    for i in 1 2 3; do reboot; resume; sed -i '$d' out/events.jsonl; done; resume; resume)");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(report().json["cut_short"], "given up after 3 reboots");
}

TEST_F(Resuming, KeepsEarlierFailuresAndJudgesWhatCameWhileNothingRan) {
  on("2xmi210", R"(begin
    echo '<3>amdgpu 0000:23:00.0: amdgpu: GPU reset begin!' >/dev/kmsg; resume)");
  EXPECT_THAT(report().findings(), testing::Contains("gpu-reset@0000:23:00.0"));
  on("mi210", "rm -r out; begin");
  EXPECT_EQ(on("mi210 --inject ecc-uncorrectable", "resume").code, 1);
  EXPECT_THAT(report().findings(), testing::Contains("ras-uncorrectable@0000:03:00.0"));
  on("mi210 --inject ecc-uncorrectable", "rm -r out; begin");
  EXPECT_EQ(on("mi210", "resume").code, 1);
}

TEST_F(Resuming, RefusesOtherCardsAndFailsALostOne) {
  on("2xmi210 --inject card:gpu=1,serial=11", "begin");
  const std::string journal = folder_.read("out/events.jsonl");
  const Outcome swapped = on("2xmi210 --inject card:gpu=1,serial=12", "resume");
  EXPECT_EQ(swapped.code, 2);
  EXPECT_THAT(swapped.output, HasSubstr("GPU 1 was the mi210 with serial 11, and is the mi210 "
                                        "with serial 12"));
  EXPECT_THAT(sh("gpuqual run --resume out").output, HasSubstr("it is a rehearsal"));
  EXPECT_THAT(sh("gpuqual run --resume out --strict").output, HasSubstr("and so no --strict"));
  EXPECT_EQ(on("2xmi210 --inject no-driver", "resume").code, 2);
  EXPECT_EQ(folder_.read("out/events.jsonl"), journal);
  EXPECT_EQ(on("2xmi210 --inject missing-gpu:gpu=1", "resume").code, 1);
  EXPECT_THAT(report().findings(), ElementsAre("missing-gpu@0000:23:00.0"));
  EXPECT_EQ(report().json["findings"][0]["serial"], "11");
}

TEST_F(Resuming, GoesOnWithTheSitesFilesAsTheyWere) {
  const Outcome outcome = on("mi210 --inject bad-pages:count=2", R"(
    printf '[[limit]]\ncheck="Ras"\nmeasurement="retired_pages"\nceiling=1' >site.toml
    begin --config site.toml; sed -i '/"site-limit"/d' out/events.jsonl
    echo nonsense >site.toml; resume)");
  EXPECT_THAT(outcome.output, HasSubstr("site.toml has changed"));
  const Json pages = report().result("Ras.RetiredPages", 0, nullptr);
  EXPECT_EQ(pages["status"], "fail");
  EXPECT_EQ(pages["lists"]["retired_pages"].size(), 2U);
}

TEST_F(Resuming, ARunThatIsGoingIsLeftAloneAndItsHoursAddUpOverKills) {
  const Outcome outcome = on("mi210", R"sh(
    count() { grep -cs "^{\"type\":\"$1\"" out/events.jsonl; }
    await() { until [ "$(count "$1")" -ge "$2" ] 2>/dev/null; do sleep 0.05; done; }
    gpuqual run --filter Ras --duration 1h --out out >/dev/null & await plan 2
    resume; kill -KILL $!; wait
    gpuqual run --resume out >/dev/null & await resumed 1; await plan $(($(count plan) + 2))
    kill -TERM $!; wait
    sed -i 's/"started":"20../"started":"2001/; $s/"time":[0-9.]*/"time":3600/' out/events.jsonl
    resume)sh");
  EXPECT_THAT(outcome.output, HasSubstr("is still going, in another process"));
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr(", of 1 h planned; resumed 2 times"));
  const Json json = report().json;
  std::set<std::string> cases;
  for (const Json& result : json["results"]) cases.insert(dump({result["seed"], result["check"]}));
  EXPECT_EQ(cases.size(), json["results"].size());
  EXPECT_EQ(cases.size(), 4 * json["rounds"].get<size_t>());
}

TEST_F(Resuming, TheBurnInUnitsScriptBeginsARunAndThenResumesIt) {
  const Outcome outcome = on("mi210", R"(
    export GPUQUAL_BURN_IN_DIR=out GPUQUAL_BURN_IN_OPTIONS='--filter Ras'
    script=')" GPUQUAL_SOURCE_DIR R"(/ci/systemd/burn-in'; "$script"; kill_in_check; "$script")");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_EQ(report().json["resumes"].size(), 1U);
  EXPECT_THAT(report().findings(), IsEmpty());
}

using Nightly = InShell;

TEST_F(Nightly, FailsForWhatOnlyTheLastNightShowsAndRemovesOldPasses) {
  const std::string night =
      "GPUQUAL_NIGHTLY_DIR=out GPUQUAL_NIGHTLY_OPTIONS='--filter Ras' GPUQUAL_NIGHTLY_KEEP=1 "
      "'" GPUQUAL_SOURCE_DIR "/ci/systemd/nightly'";
  const Outcome first = sh_on("mi210", night);
  EXPECT_EQ(first.code, 0) << first.output;
  EXPECT_EQ(sh_on("mi210 --inject bad-pages:count=3", night).code, 1);
  EXPECT_EQ(report("out/last").json["verdict"], "pass");
  EXPECT_THAT(folder_.read("out/last/compare.html"), HasSubstr("retired"));
  EXPECT_TRUE(std::filesystem::exists(folder_ / "out/history.db"));
  EXPECT_EQ(split(sh("ls out/runs").output, "\n").size(), 1U);
}

TEST_F(Nightly, ReportsTheNightThatTookTheNodeDown) {
  const Outcome outcome = sh_on("mi210", R"(
    export GPUQUAL_NIGHTLY_DIR=out GPUQUAL_NIGHTLY_OPTIONS='--filter Ras'
    run=out/runs/2001-01-01T00-00-00.000Z; gpuqual run --filter Ras --out $run --quiet
    sed -i 's/"boot_id":"/&0/; /"check_started","check":"Ras.PcieErrors"/q' $run/events.jsonl
    rm $run/report.json; ')" GPUQUAL_SOURCE_DIR "/ci/systemd/nightly'");
  EXPECT_EQ(outcome.code, 1) << outcome.output;
  EXPECT_THAT(folder_.read("out/history.html"), HasSubstr("node-rebooted"));
}

}  // namespace
}  // namespace gpuqual::test
