// Children that flood, talk nonsense, or are told to stop before their supervisor is.
#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

// A copy of gpuqual, beside scripts that act before or in place of its real children.
class OddChildren : public InShell {
 protected:
  OddChildren() {
    stand_in("gpuqual-monitor", "echo $$ >monitor.pid");
    std::filesystem::copy(built("gpuqual"), folder_ / "bin/gpuqual");
  }

  void stand_in(const std::string& program, const std::string& script) const {
    folder_.write("bin/" + program, "#!/bin/sh\n[ \"$1\" = --describe ] || {\n" + script +
                                        "\n}\nexec " + shell_command({built(program)}) +
                                        " \"$@\"\n");
    permissions(folder_.path() / "bin" / program, std::filesystem::perms::owner_all);
  }

  Outcome run_with_worker(const std::string& script, const std::string& options = "") const {
    stand_in("gpuqual-suites", script);
    return sh_on_node("rm -rf out; bin/" + cheap_run_ + "--out out " + options);
  }

  Json only_result() const { return report().result("Node.GpusPresent", nullptr, nullptr); }

  static std::string says(const std::string& line) { return "echo '" + line + "' >&3\n"; }

  const std::string begins_ = says(R"({"type":"check_started","check":"Node.GpusPresent"})");
  const std::string waits_ = "exec sleep 100";
};

TEST_F(OddChildren, AFloodIsNoProgressAndFillsNoDisk) {
  EXPECT_EQ(run_with_worker(begins_ + "exec cat /dev/zero", "--timeout 2s").code, 1);
  EXPECT_EQ(only_result()["status"], "hang");
  EXPECT_LT(std::filesystem::file_size(folder_ / "out/logs/node.log"), 67 << 20);
  EXPECT_LT(std::filesystem::file_size(folder_ / "out/events.jsonl"), 1 << 20);
}

TEST_F(OddChildren, NonsenseIsACrashAndNeverAPass) {
  const std::string pass = R"({"type":"result","check":"Node.GpusPresent","status":"pass")";
  folder_.write("deep", "{\"a\":" + std::string(400000, '[') + std::string(400000, ']') +
                            R"(,"id":1,"op":"sample"})" + "\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(printf '\377\033[2J\000\n' >&3)", "not a message"},
      {"cat /dev/zero >&3", "not a message"},
      {"cat deep >&3", "not a message"},
      {says(R"({"id":1,"op":"sample","gpu":99})"), "not a message"},
      {says(pass + R"(,"gpu":99})"), "out of turn"},
      {says(R"({"type":"run_finished"})"), "out of turn"},
      {"exit 0", "exited with status 0"}};
  for (const auto& [script, cause] : cases) {
    SCOPED_TRACE(script);
    const Outcome outcome = run_with_worker(begins_ + script + "\n" + waits_);
    EXPECT_EQ(outcome.code, 1);
    EXPECT_EQ(printable(outcome.output), outcome.output);
    EXPECT_EQ(only_result()["status"], "crash");
    EXPECT_THAT(only_result()["message"].get<std::string>(), HasSubstr(cause));
  }
}

TEST_F(OddChildren, OneThatAsksAndNeverListensIsEnded) {
  EXPECT_EQ(run_with_worker(begins_ + R"(exec yes '{"id":1,"op":"versions","gpu":0}' >&3)").code,
            1);
  EXPECT_EQ(only_result()["status"], "crash");
}

TEST_F(OddChildren, ATalkativeMonitorStillServes) {
  stand_in("gpuqual-monitor",
           says("[1]") + says(R"({"id":"x"})") + says("garbage") + "cat /dev/zero &");
  const Outcome outcome = run_with_worker(":");
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_THAT(folder_.read("out/telemetry.csv"), HasSubstr("0000:03:00.0"));
}

TEST_F(OddChildren, OneThatIsToldToStopEndsTheRunAndFailsNoNode) {
  for (const auto& [signal, cause] : std::map<std::string, std::string>{
           {"kill -TERM $$", "gpuqual-suites was ended by SIGTERM"},
           {"kill -HUP $$", "gpuqual-suites was ended by SIGHUP"},
           {"kill -TERM $(cat monitor.pid)", "gpuqual-monitor was ended by SIGTERM"}}) {
    const Outcome outcome =
        run_with_worker(begins_ + signal + "\n" + waits_, "--strict --duration 1h");
    EXPECT_EQ(outcome.code, 3) << outcome.output;
    EXPECT_EQ(report().json["cut_short"], "interrupted: " + cause);
    EXPECT_EQ(only_result()["status"], "blocked");
    EXPECT_THAT(report().findings(), testing::IsEmpty());
  }
}

TEST_F(OddChildren, ACommandThatIsToldToStopIsNoCrashToHunt) {
  const Outcome outcome = sh_on_node("gpuqual repro --out out -- sh -c 'kill -TERM $$'");
  EXPECT_EQ(outcome.code, 3) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("the command was ended by SIGTERM"));
}

}  // namespace
}  // namespace gpuqual::test
