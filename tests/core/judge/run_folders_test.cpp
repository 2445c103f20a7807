#include "core/judge/compare/run_folders.hpp"

#include "core/judge/compare/digest.hpp"
#include "tests/support/made_run.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ThrowsMessage;

TEST(RunFolders, AreFoundAtAnyDepthAndCountOnce) {
  const Scratch scratch;
  for (const char* name : {"rack/b", "rack/a", "c"}) MadeRun().write(scratch / name);
  scratch.write("c/logs/x", "");
  scratch.write("rack/silent/job.out", "");
  fs::create_directory_symlink(scratch / "rack/a", scratch / "z");
  fs::create_directory_symlink(scratch.path(), scratch / "rack/up");
  const RunFolders found = find_runs({scratch / "rack/b", scratch.path(), scratch / "rack/../c/"});
  EXPECT_EQ(Lines(found.runs.begin(), found.runs.end()),
            (Lines{scratch / "rack/b", scratch / "c", scratch / "rack/a"}));
  EXPECT_THAT(Lines(found.without_run.begin(), found.without_run.end()),
              Contains(scratch / "rack/silent"));
}

TEST(RunFolders, ThatCannotBeReadAreAllNamed) {
  const Scratch scratch;
  MadeRun().write(scratch / "good");
  scratch.write("damaged/events.jsonl", "garbage\n" + scratch.read("good/events.jsonl"));
  scratch.write("lost/report.json", "{}");
  EXPECT_THAT([&] { read_digests(find_runs({scratch.path()}).runs); },
              ThrowsMessage<std::runtime_error>(AllOf(
                  HasSubstr("2 runs cannot be read"), HasSubstr("damaged/events.jsonl, line 1"),
                  HasSubstr("lost/events.jsonl: No such file"))));
}

TEST(RunFolders, OfTheFirstSchemaStillOpen) {
  const RunDigest run = read_digest(GPUQUAL_SOURCE_DIR "/tests/system/release-1/hang");
  EXPECT_EQ(run.verdict, Verdict::kFail);
  ASSERT_EQ(run.outcomes.size(), 4);
  EXPECT_EQ(run.outcomes[2].status, Status::kFail);
}

struct DigestFile : testing::Test {
  DigestFile() {
    made.bandwidth(1) = {.name = "time",
                         .value = 1 / 3.0,
                         .unit = "us",
                         .ranking = Ranking{Better::kLower, Steadiness::kByPlace},
                         .spread_percent = 0.7};
    made.add({"Node.Count"}, Status::kFail);
    made.later = {Finding{"missing-gpu", Severity::kFail, "0000:99:00.0", "gone"}};
    made.write(run);
    write_digest_file(read_run(run), run);
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = scratch.read(name);
    const auto written = fs::last_write_time(scratch / name);
    scratch.write(name, text.replace(text.find(from), from.size(), to));
    // The kernel's clock for files ticks more slowly than this test runs.
    fs::last_write_time(scratch / name, written + 1s);
  }

  static Lines contents(const RunDigest& digest) {
    Lines lines = {dump(Event{0, digest.start}), dump(Event{0, digest.node}), dump(digest.versions),
                   dump(digest.findings),        to_string(digest.verdict),   digest.reason};
    for (const CheckOutcome& outcome : digest.outcomes) {
      lines.push_back(
          fmt::format("{} {} {}", describe(*outcome.key), outcome.gpu, to_string(outcome.status)));
    }
    for (const Figure& figure : digest.figures) {
      lines.push_back(fmt::format("{} {} {} {}", static_cast<const void*>(figure.key), figure.gpu,
                                  figure.value, figure.spread_percent));
    }
    return lines;
  }

  Scratch scratch;
  fs::path run = scratch / "run";
  MadeRun made;
};

TEST_F(DigestFile, HoldsWhatTheJournalGives) {
  EXPECT_EQ(contents(read_digest_file(run).value()), contents(made.digest()));
}

TEST_F(DigestFile, IsReadInPlaceOfTheJournal) {
  edit("run/digest.json", "\"n0\"", "\"from-digest\"");
  EXPECT_EQ(read_digest(run).start.host, "from-digest");
}

TEST_F(DigestFile, OutlivesACopyThatLosesTheTimes) {
  edit("run/events.jsonl", "n0", "n0");
  EXPECT_TRUE(read_digest_file(run));
}

TEST_F(DigestFile, IsPassedOverOnceTheJournalIsEditedEvenToTheSameSize) {
  edit("run/events.jsonl", "n0", "n7");
  EXPECT_EQ(read_digest(run).start.host, "n7");
}

TEST_F(DigestFile, IsPassedOverIfDamagedOrOfAnotherLayout) {
  const std::string whole = scratch.read("run/digest.json");
  edit("run/digest.json", "\"layout\":", "\"layout\":9");
  EXPECT_FALSE(read_digest_file(run));
  scratch.write("run/digest.json", whole.substr(0, whole.size() / 2));
  EXPECT_EQ(contents(read_digest(run)), contents(made.digest()));
}

TEST_F(DigestFile, IsNotWrittenForARunThatMayGoOn) {
  made.finished = false;
  made.write(scratch / "live");
  write_digest_file(read_run(scratch / "live"), scratch / "live");
  EXPECT_FALSE(fs::exists(scratch / "live/digest.json"));
  EXPECT_FALSE(read_digest(scratch / "live").finished);
}

}  // namespace
}  // namespace gpuqual::test
