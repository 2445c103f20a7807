// Journals and a site's files, as crashes, editors and consoles leave them.
#include <gmock/gmock.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/text_file.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/judge/run.hpp"
#include "reports/formats.hpp"
#include "runner/supervisor/recorder.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string around_lines(const std::string& text, const std::string& before,
                         const std::string& after) {
  std::string changed;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) changed.append(before).append(line) += after;
  return changed;
}

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string wide;
  for (const char16_t unit :
       std::filesystem::path(std::u8string(text.begin(), text.end())).u16string()) {
    const auto high = static_cast<char>(unit >> 8);
    const auto low = static_cast<char>(unit);
    wide += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return wide;
}

std::map<std::string, std::string> saved_forms(const std::string& text) {
  return {{"CRLF", around_lines(text, "", "\r\n")},
          {"CR", around_lines(text, "", "\r")},
          {"BOM", "\ufeff" + text},
          {"UTF-16LE and CRLF", as_utf16("\ufeff" + around_lines(text, "", "\r\n"), false)},
          {"UTF-16BE", as_utf16("\ufeff" + text, true)},
          {"colour", around_lines(text, "\x1b[1;32m", "\x1b[0m\n")},
          {"Jenkins's raw log", around_lines(text, "[2025-03-10T11:12:15.357Z] ", "\n")},
          {"Jenkins's page", around_lines(text, "11:12:15  ", "\n")},
          {"Jenkins and colour", around_lines(text, "[2025-03-10T11:12:15.357Z] \x1b[m", "\r\n")}};
}

std::string json_of(const Run& run) {
  std::ostringstream out;
  write_json(run, out);
  return out.str();
}

class SavedJournal : public testing::Test {
 protected:
  gpuqual::Run read(const std::string& bytes) const {
    folder_.write("events.jsonl", bytes);
    return read_run(folder_.path());
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) const {
    EXPECT_THAT([&] { read(bytes); }, ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  }

  const Scratch folder_;
  const std::string start_ = "{\"type\":\"run_started\",\"schema\":1}\n";
  const std::string passed_ = start_ + R"({"type":"plan","cases":[{"check":"A.B"}]}
{"type":"check_started","check":"A.B"}
{"type":"result","check":"A.B","status":"pass","message":"é"}
{"type":"run_finished"}
)";
};

TEST_F(SavedJournal, ReadsAlikeInEveryForm) {
  const std::string clean = json_of(read(sample_journal()));
  ASSERT_THAT(clean, HasSubstr("café"));
  for (const auto& [form, blank_line] : saved_forms("\n")) {
    // Long enough for lines, and CRLFs, to lie across blocks.
    const std::string padding(140000 / std::max<size_t>(blank_line.size(), 2), '\n');
    const std::string bytes = saved_forms(sample_journal() + padding).at(form);
    EXPECT_EQ(json_of(read(bytes)), clean) << form;
    EXPECT_EQ(read_digest(folder_.path()).verdict, Verdict::kFail) << form;
  }
}

TEST_F(SavedJournal, KeepsATextWithABadByte) {
  std::string text = passed_;
  const gpuqual::Run run = read(text.replace(text.find("é"), 2, "\xe9!"));
  EXPECT_EQ(run.verdict(), Verdict::kPass);
  EXPECT_EQ(run.results.at(0).message, "\ufffd!");
}

TEST_F(SavedJournal, CutAtAnyByteIsNoPassAndKeepsItsWholeLines) {
  const size_t result_end = passed_.rfind("\n{");
  for (size_t size = 0; size + 1 < passed_.size(); ++size) {
    // After a power cut, the file may be longer than what reached the disk.
    for (const std::string& tail : {std::string(), std::string(100, '\0')}) {
      SCOPED_TRACE(size);
      const std::string bytes = passed_.substr(0, size) + tail;
      if (size + 1 < start_.size()) {
        expect_refusal(bytes, "holds no events");
        continue;
      }
      const gpuqual::Run run = read(bytes);
      EXPECT_EQ(run.verdict(), Verdict::kInconclusive);
      EXPECT_EQ(run.count(Status::kPass), size >= result_end ? 1 : 0);
    }
  }
}

TEST_F(SavedJournal, IsRefusedWhereAFailureCouldHide) {
  expect_refusal(passed_ + passed_, "line 6: a second run begins");
  std::string holed = passed_;
  expect_refusal(holed.replace(start_.size() - 1, 9, 9, '\0'), "line 1: this is not JSON");
  expect_refusal(start_ + "{\"type\":\"overturned\",\"check\":\"A.B\"}\n",
                 "result that is missing");
}

TEST_F(SavedJournal, IsNotComparedIfAResultIsOfNoListedGpu) {
  read(start_ + R"({"type":"result","check":"A.B","gpu":3,"status":"fail"})");
  EXPECT_THAT([&] { read_digest(folder_.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("does not fit its results")));
}

TEST_F(SavedJournal, HasLimits) {
  const auto nested = [&](size_t levels) {
    return start_ + "{\"new\":" + std::string(levels - 1, '[') + std::string(levels - 1, ']') +
           R"(,"text":"[[[\"[[","type":"run_finished"})" + "\n";
  };
  EXPECT_TRUE(read(nested(kDeepestJson)).finished());
  expect_refusal(nested(kDeepestJson + 1), "line 2: it nests deeper than the limit of 100");
  expect_refusal(nested(400000), "limit of 100");

  folder_.write("events.jsonl", start_);
  std::filesystem::resize_file(folder_ / "events.jsonl", size_t{1} << 36);
  EXPECT_THAT([&] { read_run(folder_.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("line 2: it is longer than the limit")));
}

TEST_F(SavedJournal, IsReadInPlaceOfADigestThatIsTooDeepOrTooLarge) {
  read(passed_);
  folder_.write("digest.json", "{\"a\":" + std::string(500000, '[') + std::string(500000, ']') +
                                   R"(,"b":1,"c":2})");
  EXPECT_EQ(read_digest(folder_.path()).verdict, Verdict::kPass);
  std::filesystem::resize_file(folder_ / "digest.json", size_t{1} << 36);
  EXPECT_EQ(read_digest(folder_.path()).verdict, Verdict::kPass);
}

TEST(SavedSiteFile, ReadsAlikeInEveryForm) {
  const Scratch folder;
  for (const std::string name : {"config.toml", "baseline.toml"}) {
    const std::string clean = bytes_of(GPUQUAL_SOURCE_DIR "/tests/system/release-1/site/" + name);
    for (const auto& [form, bytes] : saved_forms(clean)) {
      folder.write(name, bytes);
      // The page's second space stays, and means nothing in TOML.
      const std::string indent = form == "Jenkins's page" ? " " : "";
      EXPECT_EQ(read_text_file(folder / name).text, around_lines(clean, indent, "\n")) << form;
    }
  }
}

// Its first round fails, and the others pass.
class RecordedSoak : public testing::Test {
 protected:
  RecordedSoak() {
    recorder_.record(RunStarted());
    for (uint64_t round = 0; round < 20; ++round) {
      recorder_.forget_results();
      recorder_.record(Planned{round, {{"A.B", 0}}});
      recorder_.record(CheckStarted{{"A.B", 0}});
      recorder_.record(Result{{"A.B", 0}});
      if (round == 0) recorder_.record(Overturned{{"A.B", 0}});
      if (round == 0) recorder_.report(kind::kSlowMemory, std::nullopt, "in the first round");
    }
  }

  const Scratch folder_;
  std::ostringstream screen_;
  Recorder recorder_{folder_.path(), Console(screen_, Terminal())};
};

TEST_F(RecordedSoak, HoldsOneRoundAndEndsWithAll) {
  EXPECT_EQ(recorder_.run().results.size(), 1);
  EXPECT_THAT(screen_.str(), HasSubstr("20 of 20 checks done"));
  EXPECT_THROW(recorder_.run().verdict(), std::logic_error);
  recorder_.record(RunFinished());
  const gpuqual::Run run = recorder_.take_run();
  EXPECT_EQ(run.results.at(0).status, Status::kFail);
  EXPECT_EQ(json_of(run), json_of(read_run(folder_.path())));
}

TEST_F(RecordedSoak, StillFailsIfItsJournalIsTakenAway) {
  std::filesystem::remove(folder_ / "events.jsonl");
  EXPECT_EQ(recorder_.take_run().verdict(), Verdict::kFail);
  EXPECT_THAT(recorder_.journal_error(), testing::Optional(HasSubstr("events.jsonl")));
}

}  // namespace
}  // namespace gpuqual::test
