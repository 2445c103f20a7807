#include "core/base/clock.hpp"
#include "core/base/text.hpp"
#include "core/judge/history/history_file.hpp"
#include "core/judge/history/record.hpp"
#include "tests/support/made_run.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

// Its cards are S-HOST-0 and S-HOST-1.
MadeRun night_of(const std::string& host, int night) {
  MadeRun run(host);
  run.start.started = utc_text(1.8e9 + 86400.0 * night).substr(0, 19) + 'Z';
  for (Gpu& gpu : run.node.gpus) gpu.serial = fmt::format("S-{}-{}", host, gpu.index);
  return run;
}

struct HistoryCommand : testing::Test {
  Words command(const Words& folders, const Words& options = {}) const {
    Words words = {built("gpuqual"), "history", "--db", scratch / "db"};
    for (const std::string& folder : folders) words.push_back(scratch / folder);
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  std::string expect(int code, const Words& folders, const Words& options = {}) const {
    const Outcome outcome = execute(command(folders, options));
    EXPECT_EQ(outcome.code, code) << outcome.output;
    return outcome.output;
  }

  Json answer(int code, Words options = {}) const {
    options.emplace_back("--json");
    return Json::parse(expect(code, {}, options));
  }

  int64_t number(const char* sql) const {
    return history::Database(scratch / "db", false).number(sql).value();
  }

  void write_nights(const std::string& host, int nights) const {
    for (int night = 0; night < nights; ++night) {
      night_of(host, night).write(scratch / fmt::format("{}/{}", host, night));
    }
  }

  Scratch scratch;
};

TEST_F(HistoryCommand, AddingARunAgainOrItsCopyChangesNoByte) {
  write_nights("n0", 8);
  night_of("n0", 3).write(scratch / "copy");
  EXPECT_THAT(expect(0, {"n0"}), HasSubstr("Added 8 runs"));
  const std::string before = scratch.read("db");
  EXPECT_THAT(expect(0, {"n0", "copy"}), HasSubstr("Added 0 runs; already had 9"));
  EXPECT_TRUE(scratch.read("db") == before);
  EXPECT_EQ(answer(0)["cards"][1]["hosts"], Json::array({"n0"}));
  EXPECT_EQ(number("SELECT sum(value) FROM measurements WHERE serial = 'S-n0-1'"), 8 * 2 * 1000);
}

TEST_F(HistoryCommand, RunsThatBeginAlikeOnOtherCardsAreTwo) {
  MadeRun run = night_of("pod", 0);
  run.write(scratch / "a");
  for (Gpu& gpu : run.node.gpus) *gpu.serial += "b";
  run.write(scratch / "b");
  EXPECT_THAT(expect(0, {"a", "b"}), HasSubstr("Added 2 runs"));
}

TEST_F(HistoryCommand, AnUnfinishedRunIsBroughtUpToDateAndNeverSetBack) {
  MadeRun run = night_of("n0", 0);
  run.finished = false;
  run.write(scratch / "run");
  run.write(scratch / "early copy");
  expect(0, {"run"});
  run.add({"Memory.Walk", 1, Xnack::kOn}, Status::kFail);
  run.finished = true;
  std::filesystem::remove_all(scratch / "run");
  run.write(scratch / "run");
  EXPECT_THAT(expect(1, {"run"}), HasSubstr("brought 1 up to date"));
  expect(1, {"early copy"});
  const Json json = answer(1);
  EXPECT_EQ(json["runs"], 1);
  EXPECT_EQ(json["cards"][0]["serial"], "S-n0-1");
  EXPECT_EQ(json["cards"][0]["stays"][0]["runs"], 1);
  EXPECT_EQ(number("SELECT count(*) FROM readings"), 3);
}

TEST_F(HistoryCommand, KillsAndOtherWritersLoseNothing) {
  for (const char* host : {"n0", "n1", "n2"}) write_nights(host, 70);
  // Each dies within a transaction, or else has finished.
  for (int kills = 0; kills < 3; ++kills) {
    execute({"bash", "-c", R"(journal=$1; shift; "$@" & pid=$!
        while kill -0 $pid && [[ ! -e $journal ]]; do sleep 0.002; done; kill -KILL $pid; wait)",
             "bash", scratch / "db-journal", built("gpuqual"), "history", "--db", scratch / "db",
             scratch / "n0"});
    EXPECT_THAT(execute(command({})).output, Not(HasSubstr("cannot use")));
  }
  const Outcome together = execute(
      {"bash", "-c", R"(cd "$1"; for more in n0 n1 n2; do "$2" history --db db n0 $more & done
          for _ in 1 2 3; do wait -n || exit; done)",
       "bash", scratch.path(), built("gpuqual")});
  EXPECT_EQ(together.code, 0) << together.output;
  EXPECT_EQ(number("SELECT count(*) FROM runs"), 210);
  EXPECT_EQ(number("SELECT count(*) FROM readings"), 3 * 210);
  EXPECT_EQ(number("SELECT sum(runs) FROM stays"), 3 * 210);
  EXPECT_EQ(number("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

TEST_F(HistoryCommand, ReadsABoundedPartOfALongHistoryThatStillShowsASlowDecline) {
  for (int night = 0; night < 300; ++night) {
    MadeRun run = night_of("n0", night);
    run.bandwidth(1).value = 1000 - 0.15 * night;
    run.write(scratch / fmt::format("runs/{}", night));
  }
  EXPECT_THAT(expect(1, {"runs"}), HasSubstr("decline: Card S-n0-1"));
  history::Database file(scratch / "db", false);
  EXPECT_LT(history::read_record(file, {}).stays.at(1).readings.size(), 110);
}

TEST_F(HistoryCommand, AnOldFailureCountsUntilItsOwnCheckHasPassedOftenEnough) {
  for (int night = 0; night < 130; ++night) {
    MadeRun run = night_of("n0", night);
    for (const int gpu : {0, 1}) {
      const bool fails = night == (gpu == 0 ? 5 : 12);
      if (night <= 12) run.add({"Memory.Walk", gpu}, fails ? Status::kFail : Status::kPass);
    }
    run.write(scratch / fmt::format("runs/{}", night));
  }
  expect(1, {"runs"});
  const Json json = answer(1);
  ASSERT_EQ(json["findings"].size(), 1);
  EXPECT_EQ(json["findings"][0]["serial"], "S-n0-1");
  EXPECT_EQ(json["past"].size(), 1);
}

TEST_F(HistoryCommand, FollowsACardFromBeforeItHadASerialAndToItsLoss) {
  MadeRun old = night_of("N0", 0);
  MadeRun next = night_of("n0.example", 1);
  old.node.gpus[1].unique_id = next.node.gpus[1].unique_id = "abc";
  old.node.gpus[1].serial.reset();
  MadeRun lost = night_of("n0.example", 2);
  lost.later.emplace_back(make_finding(kind::kMissingGpu, lost.node.gpus[1].pci, "it is gone"));
  lost.node.gpus.pop_back();
  lost.results.resize(2);
  old.write(scratch / "runs/0");
  next.write(scratch / "runs/1");
  lost.write(scratch / "runs/2");
  expect(1, {"runs"});
  const Json card = answer(1, {"--card", "ABC"})["cards"].at(0);
  EXPECT_EQ(card["serial"], "S-n0.example-1");
  EXPECT_EQ(card["stays"][0]["runs"], 2);
  EXPECT_EQ(card["gone"], true);
  EXPECT_EQ(card["findings"][0]["symptoms"], Json::array({"missing-gpu"}));
}

TEST_F(HistoryCommand, FindsAFloodOfPcieReplaysAndNotTheFewOfAHealthyLink) {
  for (int night = 0; night < 10; ++night) {
    MadeRun run = night_of("n0", night);
    for (const int gpu : {0, 1}) {
      run.add({"Ras.PcieErrors", gpu}).measurements = {
          {.name = "pcie_replays", .value = (gpu == 0 ? 20.0 : 5000.0) * night, .unit = "events"}};
    }
    run.write(scratch / fmt::format("runs/{}", night));
  }
  expect(1, {"runs"});
  const Json findings = answer(1)["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["serial"], "S-n0-1");
  EXPECT_EQ(findings[0]["blames"], "card-or-slot");
  EXPECT_EQ(gpuqual({"compare", scratch / "runs/0", scratch / "runs/9"}).code, 0);
}

TEST_F(HistoryCommand, ANodeUnderAnotherNameIsNoMove) {
  for (int night = 0; night < 3; ++night) {
    MadeRun run = night_of("n0", night);
    run.start.host = fmt::format("pod-{}", night);
    run.triad(0).status = Status::kFail;
    run.write(scratch / fmt::format("runs/{}", night));
  }
  expect(1, {"runs"});
  const Json findings = answer(1)["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["kind"], "unplaced");
}

TEST_F(HistoryCommand, RefusesOtherFilesAndLeavesThemAsTheyAre) {
  write_nights("n0", 1);
  const auto expect_refusal = [&](const char* cause) {
    const std::string before = scratch.read("db");
    EXPECT_THAT(expect(2, {"n0"}), HasSubstr(cause));
    EXPECT_TRUE(scratch.read("db") == before);
    std::filesystem::remove(scratch / "db");
  };
  EXPECT_THAT(expect(2, {}), HasSubstr("there is no history"));
  EXPECT_THAT(expect(2, {"absent"}), HasSubstr("absent"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "db"));
  scratch.write("db", "some notes\n");
  expect_refusal("not a history");
  history::Database(scratch / "db", true).run_script("CREATE TABLE runs (miles)");
  expect_refusal("not a history");
  expect(0, {"n0"});
  history::Database(scratch / "db", false).run_script("PRAGMA user_version = 2");
  expect_refusal("use a later gpuqual");
}

TEST_F(HistoryCommand, NamesTheCauseOfBadInputAndKeepsWhatIsGood) {
  write_nights("n0", 2);
  scratch.write("n0/damaged/events.jsonl", "not\nJSON\n");
  MadeRun rehearsal = night_of("n0", 5);
  rehearsal.start.virtual_node = "2xmi210";
  rehearsal.write(scratch / "virtual");
  EXPECT_THAT(expect(2, {"n0"}), HasSubstr("damaged/events.jsonl"));
  EXPECT_THAT(expect(2, {"virtual"}), HasSubstr("virtual and real runs do not mix"));
  EXPECT_THAT(expect(2, {}, {"--card", "S-n0-7"}), HasSubstr("unknown card"));
  EXPECT_THAT(expect(2, {}, {"--host", "n1"}), HasSubstr("unknown host"));
  EXPECT_THAT(expect(2, {}, {"--html", scratch / "db"}), HasSubstr("the history itself"));
  EXPECT_EQ(answer(3)["runs"], 2);
  EXPECT_EQ(answer(3)["cards"][0]["standing"], "too-few-runs");
}

TEST_F(HistoryCommand, KeepsTextAsText) {
  const std::string text = "<script>'); DROP TABLE runs; --\x1b[2J\xff\nNothing";
  for (int night = 0; night < 10; ++night) {
    MadeRun run = night_of(text, night);
    run.triad(0).status = Status::kFail;
    run.bandwidth(1).value = 1000 - 10 * night;
    run.write(scratch / fmt::format("runs/{}", night));
  }
  const std::string output = expect(1, {"runs"}, {"--html", scratch / "page"});
  EXPECT_THAT(output, testing::AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\nNothing"))));
  EXPECT_THAT(scratch.read("page"),
              testing::AllOf(HasSubstr(xml_escaped("<script>")), Not(HasSubstr("<script")),
                             HasSubstr("Each cross is a run"), HasSubstr("in GB/s")));
  EXPECT_EQ(answer(1)["findings"].size(), 2);
}

TEST_F(HistoryCommand, FollowsASlowCardThroughRunsOnAVirtualNode) {
  for (const int slot : {0, 1}) {
    const Outcome run =
        gpuqual({"run", "--virtual", "2xmi210", "--filter", "Bandwidth.Triad", "--xnack", "on",
                 "--inject", fmt::format("card:gpu={},serial=4711", slot), "--inject",
                 fmt::format("card:gpu={},serial=815", 1 - slot), "--inject",
                 fmt::format("slow-hbm:gpu={},factor=0.5", slot), "--out",
                 scratch / fmt::format("runs/{}", slot)});
    ASSERT_EQ(run.code, 1) << run.output;
  }
  EXPECT_THAT(expect(1, {"runs"}), StartsWith("REHEARSAL"));
  const Json json = answer(1);
  ASSERT_EQ(json["findings"].size(), 1) << json["findings"];
  EXPECT_EQ(json["findings"][0]["kind"], "follows-card");
  EXPECT_THAT(json["findings"][0]["serial"].dump(), HasSubstr("4711"));
}

}  // namespace
}  // namespace gpuqual::test
