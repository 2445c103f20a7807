// The journal, the report writers and the console.
#include "reports/formats.hpp"

#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "reports/console.hpp"
#include "reports/timeline.hpp"
#include "tests/support/program.hpp"
#include "tests/support/sample_run.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string kHostileText = "<b a=\"'\"> & ]]> \x1b[2J \xff\xfe \xc2\x9b \xef\xbf\xbf end";

std::string written(const char* format, const Run& run) {
  std::ostringstream text;
  find_format(format).write({run, [](const EventVisitor& /*visit*/) {}}, text);
  return text.str();
}

std::vector<EventBody> failed_run_events() {
  Result hang{kTriad, Status::kHang, kHostileText};
  hang.evidence =
      Evidence{.threads = {{1, "main", "D", "kfd_wait"}}, .runtime_messages = {kHostileText}};
  hang.repeat = "gpuqual run --filter Bandwidth.Triad";
  return {RunStarted{.host = kHostileText, .seed = UINT64_MAX, .virtual_node = "mi210"},
          NodeSeen{{Gpu{.pci = kPci, .sku = "mi210", .gfx = "gfx90a"}}},
          Finding{"hang", Severity::kFail, kPci, attributed(kTriad, kHostileText), "Reboot.",
                  Category::kHealth, kTriad},
          hang,
          Result{{"Node.GpusPresent"}, Status::kBlocked, "no"},
          RunFinished()};
}

void write_journal(const Scratch& folder, const std::vector<EventBody>& events) {
  JournalWriter journal(folder.path());
  for (const EventBody& body : events) journal.append({.body = body});
}

TEST(Journal, GivesBackTheSameReports) {
  const Scratch folder;
  write_journal(folder, failed_run_events());
  for (const char* format : {"json", "junit", "text"}) {
    EXPECT_EQ(printable(written(format, read_run(folder.path()))),
              printable(written(format, run_of(failed_run_events()))));
  }
}

// A stored run of each released schema, never to be regenerated.
TEST(Journal, ReadsSchema1) {
  const Report report(written("json", read_run(GPUQUAL_SOURCE_DIR "/tests/system/release-1/hang")));
  EXPECT_EQ(report.json["verdict"], "fail");
  EXPECT_EQ(report.json["seed"], 7);
  EXPECT_THAT(report.findings(),
              testing::ElementsAre("hang@0000:03:00.0", "slow-memory@0000:43:00.0"));
  EXPECT_THAT(report.result("Bandwidth.Dot", 0, "off")["evidence"]["threads"],
              Not(testing::IsEmpty()));
  EXPECT_EQ(report.result("Bandwidth.Dot", 2, "off")["status"], "fail");
  EXPECT_GT(report.result("Bandwidth.Dot", 1, "off")["measurements"][0]["value"], 1170);
}

TEST(Journal, NeverOverwritesARun) {
  const Scratch folder;
  write_journal(folder, {RunStarted()});
  EXPECT_THAT([&] { JournalWriter again(folder.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("already holds a run")));
}

TEST(Journal, ReadsPastATornLastLineButNotPastDamage) {
  const Scratch folder;
  write_journal(folder, {RunStarted(), Result{kTriad}});
  folder.write("events.jsonl", R"({"type":"run_fin)", std::ios::app);
  EXPECT_EQ(read_run(folder.path()).verdict(), Verdict::kInconclusive);

  folder.write("events.jsonl", "\n{\"type\":\"run_finished\"}\n", std::ios::app);
  EXPECT_THAT([&] { read_run(folder.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("line 3")));
}

TEST(Journal, ReadsCrlfAndAByteOrderMark) {
  const Scratch folder;
  write_journal(folder, {RunStarted(), Result{kTriad}, RunFinished()});
  folder.write(
      "events.jsonl",
      "\xef\xbb\xbf" + join(split(folder.read("events.jsonl"), "\n"), "\r\n") + "\r\n\r\n");
  EXPECT_EQ(read_run(folder.path()).verdict(), Verdict::kPass);
}

TEST(Journal, RefusesWhatItCannotJudge) {
  const std::string start = "{\"type\":\"run_started\",\"schema\":1}\n";
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "holds no events"},
           {"{\"type\":\"run_started\",\"schema\":99}\n", "needs a newer gpuqual"},
           {"[1]\n", "not the start of a gpuqual run"},
           {start + "{\"type\":\"result\",\"check\":\"A.B\"}\n", "status"},
           {start + "{\"type\":\"result\",\"status\":\"fine\"}\n", "unknown status 'fine'"}}) {
    const Scratch folder;
    folder.write("events.jsonl", text);
    EXPECT_THAT([&] { read_run(folder.path()); },
                ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  }
}

TEST(Formats, EachSaysRehearsalOfAVirtualRunOnly) {
  for (const char* format : {"json", "junit", "text"}) {
    EXPECT_THAT(written(format, run_of(failed_run_events())), HasSubstr("REHEARSAL"));
    EXPECT_THAT(written(format, run_of({Result{kTriad}})), Not(HasSubstr("REHEARSAL")));
  }
}

TEST(Formats, JsonHasNullWhereAFieldDoesNotApply) {
  const Report report(written("json", run_of(failed_run_events())));
  EXPECT_EQ(report.json["seed"], UINT64_MAX);
  EXPECT_EQ(report.result("Node.GpusPresent", nullptr, nullptr)["status"], "blocked");
  EXPECT_TRUE(report.result("Bandwidth.Triad", 0, "on")["evidence"]["kernel_log"].is_null());
}

TEST(Formats, JunitIsWellFormedWhateverTheText) {
  const Scratch folder;
  write_journal(folder, failed_run_events());
  write_reports(read_run(folder.path()), folder.path());
  const auto query = [&](const char* xpath) {
    return trimmed(execute({"xmllint", "--xpath", xpath, folder / "junit.xml"}).output);
  };
  EXPECT_EQ(query("count(//testcase/error)"), "2");
  EXPECT_EQ(query("sum(//testsuite/@errors)"), "2");
  EXPECT_EQ(query("string(//testcase[failure]/@name)"), "Verdict");
  EXPECT_EQ(query("string(//error/@message)"), printable(kHostileText));
}

TEST(Formats, SummaryEndsWithAdviceAndVerdictAndHasNoControlCodes) {
  const std::string text = written("text", run_of(failed_run_events()));
  EXPECT_THAT(text, HasSubstr("FAIL hang on GPU 0 (0000:03:00.0)"));
  EXPECT_THAT(text, HasSubstr("Next: Reboot.\n  Repeat: gpuqual run --filter Bandwidth.Triad\n"));
  EXPECT_THAT(split(text, "\n").back(), testing::StartsWith("FAIL: hang at 0000:03:00.0"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

std::string console_text(std::optional<Terminal> terminal) {
  std::ostringstream text;
  Console console(text, terminal);
  gpuqual::Run run;
  for (const EventBody& body :
       std::vector<EventBody>{Planned{0, {kTriad}}, CheckStarted{kTriad},
                              StepStarted{kTriad, "warm up"}, Result{kTriad}, RunFinished()}) {
    run.apply({.body = body});
    console.show(run, {.body = body});
  }
  return text.str();
}

TEST(ConsoleView, IsPlainInALogAndLiveOnATerminal) {
  EXPECT_THAT(console_text(std::nullopt),
              testing::MatchesRegex("pass +GPU 0, XNACK on +Bandwidth.Triad +0.0 s\n"));
  EXPECT_THAT(console_text(Terminal()), HasSubstr("warm up\n"));
  EXPECT_THAT(console_text(Terminal()),
              testing::EndsWith("1 of 1 checks done, 0 s\n\r\033[1A\033[J"));
}

TEST(Clipped, NeverSplitsACharacter) {
  EXPECT_EQ(clipped("a€", 4), "a€");
  EXPECT_EQ(clipped("a€", 3), "a…");
  EXPECT_EQ(whole_characters("😀😀", 7), "😀");
  EXPECT_EQ(whole_characters("😀", 3), "");
  EXPECT_EQ(whole_characters(std::string(20, '\x80'), 10).size(), 7);
}

TEST(ShellCommand, SurvivesTheShell) {
  const Words words = {"a b", "it's", "", "$HOME", "`id`", "*", "x;y", "plain"};
  Words command = {"printf", "[%s]"};
  command.insert(command.end(), words.begin(), words.end());
  EXPECT_EQ(execute({"sh", "-c", shell_command(command)}).output, "[" + join(words, "][") + "]\n");
}

}  // namespace
}  // namespace gpuqual::test
