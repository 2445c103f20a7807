// Disks that are full or read-only, folders that are taken, and output that nobody reads.
#include <fmt/format.h>

#include <csignal>

#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

class SmallDisk : public InShell {
 protected:
  void SetUp() override {
    if (sh("mkdir disk && mount -t tmpfs none disk", in_namespace_).code != 0) {
      GTEST_SKIP() << "this system allows no private mounts";
    }
  }

  Outcome on_disk(const std::string& mount_options, const std::string& script) const {
    return sh_on_node("mount -t tmpfs -o " + mount_options + " none disk && " + script,
                      in_namespace_);
  }

  const Words in_namespace_ = {"unshare", "--map-root-user", "--mount"};
};

TEST_F(SmallDisk, ThatFillsEndsASoakWithItsSummaryAndAJournalThatOpens) {
  const Outcome outcome = on_disk(
      "size=16k", cheap_run_ + "--duration 1h --out disk/out; echo exit $?; cp -r disk/out .");
  EXPECT_THAT(outcome.output,
              HasSubstr("INCONCLUSIVE: cannot write disk/out/events.jsonl: No space"));
  EXPECT_EQ(last_line(outcome), "exit 2");
  EXPECT_EQ(sh("gpuqual report out").code, 3);
  EXPECT_GT(report().results_with("pass").size(), 1);
}

TEST_F(SmallDisk, ThatIsFullFromTheStartCanBeUsedOnceThereIsRoom) {
  const std::string run = cheap_run_ + "--out disk/out; echo exit $?; ";
  const Outcome outcome =
      on_disk("size=256k", "cat /dev/zero >disk/ballast; " + run + "rm disk/ballast; " + run);
  EXPECT_THAT(outcome.output, HasSubstr("events.jsonl: No space left on device\nexit 2"));
  EXPECT_EQ(last_line(outcome), "exit 0");
}

TEST_F(SmallDisk, ThatIsReadOnlyIsRefusedBeforeAnyCheck) {
  for (const std::string& command :
       {cheap_run_, std::string("gpuqual repro --filter Copy.Pinned ")}) {
    const Outcome outcome = on_disk("ro", command + "--out disk/out");
    EXPECT_EQ(outcome.code, 2);
    EXPECT_EQ(outcome.output,
              "gpuqual: cannot create the folder disk/out: Read-only file system\n");
  }
}

using SizeLimit = InShell;

// Room for the journal and the smaller reports.
TEST_F(SizeLimit, CostsTheLargeReportsButNotTheSummaryOrAFailure) {
  const Outcome passed = sh_on_node("ulimit -f 22; " + cheap_run_ + "--out out");
  EXPECT_EQ(passed.code, 2);
  EXPECT_THAT(passed.output, HasSubstr("\nPASS: "));
  EXPECT_THAT(last_line(passed), HasSubstr("File too large"));
  EXPECT_EQ(report().json["verdict"], "pass");
  EXPECT_THAT(sh("ls out").output, Not(HasSubstr(".part")));

  const Outcome failed =
      sh_on_node("ulimit -f 22; " + cheap_run_ + "--expect 2xmi210 --out failed");
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.output, HasSubstr("File too large"));
  EXPECT_THAT(last_line(failed), StartsWith("FAIL: unexpected-node"));
}

TEST_F(SizeLimit, OnTheJournalDoesNotHideAFailure) {
  const Outcome outcome =
      sh_on_node("ulimit -f 22; " + cheap_run_ + "--expect 2xmi210 --duration 1h --out out");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("cannot write out/events.jsonl: File too large"));
  EXPECT_THAT(last_line(outcome), StartsWith("FAIL: unexpected-node"));
}

using TakenFolder = InShell;

TEST_F(TakenFolder, IsRefusedIfAReportWouldBeOverwritten) {
  folder_.write("out/junit.xml", "someone else's");
  const Outcome refused = sh_on_node(cheap_run_ + "--out out");
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.output, HasSubstr("junit.xml"));
  EXPECT_EQ(sh("ls out; cat out/*").output, "junit.xml\nsomeone else's\n");

  EXPECT_EQ(sh_on_node("mv out/junit.xml out/notes; " + cheap_run_ + "--out out").code, 0);
  EXPECT_THAT(sh_on_node(cheap_run_ + "--out out/notes").output, HasSubstr("Not a directory"));
  EXPECT_EQ(folder_.read("out/notes"), "someone else's");
}

struct Printer {
  std::string command;
  int code;
  std::string writes;
};

class LostOutput : public InShell {
 protected:
  // `prefix` comes before each command, and leaves it with standard output of some kind.
  void expect_of_every_command(const std::string& prefix, bool is_an_error) const {
    folder_.write("log", "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!\n");
    const std::string field_run = GPUQUAL_SOURCE_DIR "/tests/system/release-1/hang/events.jsonl";
    std::string journal = folder_.read(field_run);
    folder_.write("a/events.jsonl", journal);
    folder_.write("b/events.jsonl", journal.replace(journal.find("\"vm\""), 4, "\"n1\""));
    const std::vector<Printer> printers = {
        {"run --filter Node.GpusPresent --out out", 0, "out/telemetry.csv"},
        {"repro --duration 0s --out hunt -- true", 3, "hunt/repro.json"},
        {"report a", 1, "a/report.html"},
        {"report b --format csv", 1},
        {"compare --fleet a b --html page", 1, "page"},
        {"baseline rated --out baseline.toml", 0, "baseline.toml"},
        {"ctest tests", 0, "tests/CTestTestfile.cmake"},
        {"diagnose log", 1},
        {"list", 0},
        {"info", 0},
        {"restore", 0},
        {"generate man", 0},
        {"fleet --help", 0}};
    folder_.write("rated/events.jsonl", kRatedRun);
    std::string script;
    std::string expected;
    for (const auto& [command, code, writes] : printers) {
      script += fmt::format(R"(({0}; exec gpuqual {1}); echo "{1}: $?"; )", prefix, command);
      if (!writes.empty()) script += fmt::format("test -s {0} || echo no {0}; ", writes);
      if (is_an_error)
        expected += "gpuqual: cannot write to standard output: No space left on device\n";
      expected += command + ": " + std::to_string(is_an_error && code != 1 ? 2 : code) + "\n";
    }
    EXPECT_EQ(sh_on_node(script).output, expected);
  }

  static constexpr const char* kRatedRun = R"({"type":"run_started","schema":1}
{"type":"node","gpus":[{"index":0,"sku":"mi210"}]}
{"type":"result","check":"Bandwidth.Triad","gpu":0,"xnack":"on","status":"pass","measurements":[{"name":"bandwidth","value":1300,"unit":"GB/s","ranking":{}}]}
{"type":"run_finished"}
)";
};

TEST_F(LostOutput, AReaderThatHasLeftCostsNoFileAndNoExitCode) {
  expect_of_every_command("rm -f pipe; mkfifo pipe; exec 5<>pipe >pipe 2>pipe 5<&-", false);
}

TEST_F(LostOutput, NeitherDoClosedDescriptors) {
  expect_of_every_command("exec <&- >&- 2>&-", false);
}

TEST_F(LostOutput, OnAFullDiskIsAnErrorOfEveryCommand) {
  expect_of_every_command("exec >/dev/full", true);
}

TEST_F(LostOutput, AUsersProgramStillDiesOfAClosedPipe) {
  EXPECT_EQ(sh_on_node("kill -PIPE $$").code, 128 + SIGPIPE);
}

}  // namespace
}  // namespace gpuqual::test
