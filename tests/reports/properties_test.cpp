// What holds for every format, whatever the run.
#include <cfloat>
#include <cmath>

#include "core/base/files.hpp"
#include "core/judge/run.hpp"
#include "tests/reports/stories.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

const std::vector<std::string> kAwkwardPieces = {"<script>alert(1)</script>",
                                                 "\"><img src=x onload=\"y\">",
                                                 "</td>",
                                                 "&lt;",
                                                 "'",
                                                 "\"",
                                                 "\\",
                                                 "=1+1",
                                                 " @SUM(A1)",
                                                 "-",
                                                 "+",
                                                 ",",
                                                 ";",
                                                 "\n",
                                                 "\r",
                                                 "\t",
                                                 "\x1b[2J",
                                                 "\xff",
                                                 "\xfe",
                                                 "\xc2",
                                                 std::string(1, '\0'),
                                                 "{}",
                                                 "]]>",
                                                 "} 1 2\n",
                                                 "# TYPE ",
                                                 "é",
                                                 "日本",
                                                 ".",
                                                 "plain"};

bool could_be_formula(const std::string& field) {
  char* end = nullptr;
  std::strtod(field.c_str(), &end);
  return *end != '\0' && trimmed(field).find_first_of("=+-@") == 0;
}

void expect_well_formed(const Story& story) {
  const Json report = Json::parse(story.written("json"));
  const std::string verdict = report.at("verdict");

  const std::string page = story.written("html");
  EXPECT_EQ(page, printable(page));
  EXPECT_THAT(read_html(page), HasSubstr(" " + upper_case(verdict)));

  const CsvRows rows = read_csv(story.written("csv"));
  EXPECT_EQ(rows.size() - 1,
            std::count_if(story.events.begin(), story.events.end(),
                          [](auto& event) { return std::holds_alternative<Sample>(event.body); }));
  for (const auto& row : rows) EXPECT_THAT(row, Not(Contains(testing::Truly(could_be_formula))));

  EXPECT_EQ(
      read_prometheus(story.written("prometheus"))
          .at("gpuqual_verdict{verdict=\"" + verdict + R"(",level="quick",rehearsal="true"})"),
      1);

  const Json end = ocp_artifacts(read_ocp(story.written("ocp")), "testRunEnd").at(0);
  EXPECT_EQ(end["result"], verdict == "inconclusive" ? "NOT_APPLICABLE" : upper_case(verdict));

  for (const char* format : {"text", "json", "junit", "html", "csv", "prometheus", "ocp"}) {
    EXPECT_THAT(story.written(format), HasSubstr("REHEARSAL")) << format;
  }
}

TEST(EveryFormat, KeepsHostileTextInEveryFieldAsText) {
  for (const std::string first : {"=", "\"", "<"}) {
    std::mt19937 random(first[0]);
    std::string all = first + join(kAwkwardPieces, "");
    expect_well_formed(story_of([&] { return all; }, [] { return 1.5; }, random));
  }
}

TEST(EveryFormat, IsWellFormedForRandomRuns) {
  const std::vector<double> numbers = {0,    -0.0,    1,        -3,  402.1,   1e-320,
                                       1e30, DBL_MAX, -DBL_MAX, NAN, INFINITY};
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto text = [&] {
      std::string pieces;
      for (size_t i = random() % 4; i > 0; --i)
        pieces += kAwkwardPieces[random() % kAwkwardPieces.size()];
      return pieces;
    };
    expect_well_formed(story_of(
        text, [&] { return numbers[random() % numbers.size()]; }, random));
  }
}

Story small_real_run() {
  Story story(1);
  story.at(1, Sample{0, 1, {{"power_w", 42}}, SleepState::kLowClock});
  return story.check(1, {{"Copy.Pinned", 0, Xnack::kOff}, Status::kPass, "", 2}).finish(4);
}

void write_story(const Story& story, const Scratch& folder) {
  JournalWriter journal(folder.path());
  for (const Event& event : story.events) journal.append(event);
}

TEST(EveryFormat, ComesFromTheJournalAloneAndCallsNoRealRunARehearsal) {
  const Scratch folder;
  const Story story = small_real_run();
  write_story(story, folder);
  write_reports(read_run(folder.path()), folder.path());
  for (const std::string& name : format_names()) {
    const std::string text = folder.read(find_format(name).file_name);
    EXPECT_EQ(text, story.written(name)) << name;
    EXPECT_THAT(text, Not(HasSubstr("REHEARSAL"))) << name;
  }
}

TEST(EveryFormat, IsWrittenThoughAnotherCannotBe) {
  const Scratch folder;
  write_story(small_real_run(), folder);
  folder.write("report.html/in the way", "");
  EXPECT_THAT([&] { write_reports(read_run(folder.path()), folder.path()); },
              testing::ThrowsMessage<std::system_error>(HasSubstr("report.html")));
  EXPECT_THAT(folder.read("telemetry.csv"), HasSubstr(",42\r\n"));
}

TEST(WholeFile, LeavesTheOldOneAndNoDraftIfWritingFails) {
  const Scratch folder;
  folder.write("gpuqual.prom", "old");
  const auto fail_midway = [&](std::ostream& out) {
    out << "new" << std::flush;
    EXPECT_EQ(folder.read("gpuqual.prom"), "old");
    throw std::runtime_error("midway");
  };
  EXPECT_THROW(write_whole(folder / "gpuqual.prom", fail_midway), std::runtime_error);
  EXPECT_EQ(folder.read("gpuqual.prom"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Replay, DoesNotSeeWhatARunningRunAddsLater) {
  const Scratch folder;
  write_story(Story(1), folder);
  folder.write("events.jsonl", R"({"type":"run_fin)", std::ios::app);
  const Replay replay = replay_of(folder.path());
  folder.write("events.jsonl", "ished\"}\n", std::ios::app);
  EXPECT_FALSE(run_from(replay).finished());
  EXPECT_TRUE(read_run(folder.path()).finished());
}

}  // namespace
}  // namespace gpuqual::test
