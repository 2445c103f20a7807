#include "core/base/text.hpp"
#include "reports/compare/writers.hpp"
#include "tests/support/made_run.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

struct CompareCommand : testing::Test {
  // Names that do not start with "--" are folders in the scratch folder.
  Outcome compare(const Words& words) const {
    Words arguments = {"compare"};
    for (const std::string& word : words)
      arguments.push_back(word.starts_with("--") ? word : scratch / word);
    return gpuqual(arguments);
  }

  Json json_of(Words words, int code) const {
    words.emplace_back("--json");
    const Outcome outcome = compare(words);
    EXPECT_EQ(outcome.code, code) << outcome.output;
    return Json::parse(outcome.output);
  }

  void expect_refusal(const Words& words, const std::string& cause) const {
    const Outcome outcome = compare(words);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }

  void run_virtual(const std::string& folder, const Words& more = {}) const {
    Words arguments = {"run",     "--virtual", "mi210", "--filter",      "Bandwidth.Triad",
                       "--xnack", "on",        "--out", scratch / folder};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Outcome outcome = gpuqual(arguments);
    ASSERT_EQ(outcome.code, 0) << outcome.output;
  }

  Scratch scratch;
};

TEST_F(CompareCommand, FindsTheOneSlowGpuAmongTenVirtualNodesAndNothingAmongTenHealthy) {
  for (int node = 0; node < 9; ++node) run_virtual(fmt::format("nine/{}", node));
  run_virtual("healthy");
  run_virtual("slow", {"--inject", "slow-hbm:factor=0.92"});
  EXPECT_TRUE(std::filesystem::exists(scratch / "slow/digest.json"));

  const Json healthy = json_of({"nine", "healthy"}, 0);
  EXPECT_EQ(healthy["outliers"], Json::array());
  EXPECT_EQ(healthy["figures_compared"], 10);
  EXPECT_THAT(healthy["notice"].dump(), HasSubstr("REHEARSAL"));

  for (const char* others : {"nine", "healthy"}) {
    const Json outliers = json_of({others, "slow"}, 1)["outliers"];
    ASSERT_EQ(outliers.size(), 1) << outliers;
    EXPECT_EQ(outliers[0]["folder"], scratch / "slow");
    EXPECT_EQ(outliers[0]["host"], healthy["runs"][0]["host"]);
    EXPECT_EQ(outliers[0]["gpu"], 0);
    EXPECT_EQ(outliers[0]["check"], "Bandwidth.Triad");
    EXPECT_NEAR(outliers[0]["behind_percent"].get<double>(), 8, 1);
  }
  EXPECT_THAT(compare({"nine", "slow", "--html", "page"}).output, StartsWith("REHEARSAL"));
  EXPECT_THAT(scratch.read("page"), HasSubstr("REHEARSAL"));
  EXPECT_THAT(scratch.read("page"), HasSubstr("1 of 10 nodes stands out"));
}

TEST_F(CompareCommand, TakesTwoRunsInTheOrderGivenOrElseByTime) {
  MadeRun later;
  later.start.started = "2026-02-01T00:00:00Z";
  later.bandwidth(0).value = 800;
  later.write(scratch / "both/a");
  MadeRun().write(scratch / "both/b");
  EXPECT_EQ(json_of({"both/b", "both/a"}, 1)["mode"], "before-after");
  EXPECT_THAT(json_of({"both/a", "both/b"}, 0)["notes"].dump(), HasSubstr("is the order right?"));
  EXPECT_EQ(json_of({"both"}, 1)["mode"], "before-after");
  EXPECT_EQ(json_of({"--fleet", "both/a", "both/b"}, 1)["mode"], "fleet");
}

TEST_F(CompareCommand, TakesAFolderOfTwoHostsAsAFleet) {
  MadeRun("n0").write(scratch / "both/a");
  MadeRun("n1").write(scratch / "both/b");
  EXPECT_EQ(json_of({"both"}, 0)["mode"], "fleet");
}

TEST_F(CompareCommand, PairsTwoFoldersByHostOrElseHoldsTheSecondAgainstTheFirst) {
  for (MadeRun& run : made_fleet(3)) {
    const std::string host = run.start.host;
    run.write(scratch / ("old/" + host));
    for (Result& result : run.results) result.measurements[0].value = 920;
    run.write(scratch / ("new/" + host));
    run.start.host = "pod-" + host;
    run.write(scratch / ("others/" + host));
  }
  const Json paired = json_of({"old", "new/"}, 1);
  EXPECT_EQ(paired["summary"], "Something got worse on 3 of 3 hosts");
  EXPECT_EQ(paired["pairs"][2]["before"], scratch / "old/n2");
  EXPECT_EQ(json_of({"new", "old"}, 0)["summary"], "Nothing got worse on 3 hosts");
  EXPECT_THAT(compare({"old", "new", "--html", "page"}).output,
              HasSubstr("Behind on most GPUs, which points at what changed: Bandwidth.Triad"));
  EXPECT_THAT(scratch.read("page"), HasSubstr("worse on 3 of 3 hosts"));
  EXPECT_THAT(json_of({"--fleet", "old", "new"}, 0)["notes"].dump(), HasSubstr("just the two"));

  const Json unpaired = json_of({"old", "others"}, 1);
  EXPECT_EQ(unpaired["mode"], "fleet");
  EXPECT_EQ(unpaired["outliers"].size(), 3 * 4);
  EXPECT_EQ(json_of({"old/n0", "new"}, 1)["outliers"].size(), 3 * 4);
}

TEST_F(CompareCommand, CountsACopiedRunOnceAndSoDoesBaseline) {
  for (const char* name : {"a/n0", "a/again", "b/n0"}) MadeRun("n0").write(scratch / name);
  for (const char* name : {"a/n1", "b/n1"}) MadeRun("n1").write(scratch / name);
  const Json fleet = json_of({"a"}, 0);
  EXPECT_EQ(fleet["runs"].size(), 2);
  EXPECT_THAT(fleet["notes"].dump(), HasSubstr("a/n0 is a copy of"));
  expect_refusal({"a/n0", "b/n0"}, "b/n0 is a copy of");
  expect_refusal({"a", "b"}, "there is no before and after");
  EXPECT_THAT(gpuqual({"baseline", scratch.path(), "--out", scratch / "limits"}).output,
              testing::AllOf(HasSubstr("from 2 runs"), HasSubstr("Counted once: ")));
}

TEST_F(CompareCommand, RefusesBadInputWithItsCause) {
  MadeRun().write(scratch / "real");
  MadeRun other;
  for (Gpu& gpu : other.node.gpus) gpu.sku = "mi100";
  other.write(scratch / "other");
  other.start.virtual_node = "2xmi100";
  other.write(scratch / "virtual");
  scratch.write("empty/notes", "");
  expect_refusal({"real", "absent"}, "absent: No such file");
  expect_refusal({"real", "empty"}, "empty holds no run");
  expect_refusal({"real", "other/events.jsonl"}, "name the folder");
  expect_refusal({"real", "real/."}, "only one run");
  expect_refusal({"real", "other", "virtual"}, "virtual and real runs do not mix");
  expect_refusal({"real", "other"}, "nothing could be compared");
  expect_refusal({"--fleet", "real", "other"}, "nothing could be compared");
  expect_refusal({"real", "other", "--html", "absent/page"}, "cannot write");
}

std::string written(void (*write)(const RunComparison&, std::ostream&), const Compared& compared) {
  std::ostringstream out;
  write(compared.result, out);
  return out.str();
}

TEST(ComparisonFormats, KeepTextAsText) {
  std::vector<MadeRun> fleet = made_fleet(3);
  fleet[0].start.host = "<script>\x1b[2J\xff\nNothing";
  fleet[0].bandwidth(0).value = 1;
  fleet[0].versions["amdgpu"] = "<script>";
  const Compared compared(fleet);
  const std::string page = written(write_comparison_page, compared);
  EXPECT_THAT(page, HasSubstr(xml_escaped("<script>")));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  const std::string text = written(write_comparison_text, compared);
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_THAT(text, Not(HasSubstr("\nNothing")));
  EXPECT_EQ(Json::parse(written(write_comparison_json, compared))["outliers"].size(), 1);
}

TEST(ComparisonFormats, CutLongTextBetweenCharacters) {
  std::vector<MadeRun> fleet = made_fleet(3);
  fleet[0].start.host = std::string(499, 'n') + "é";
  fleet[0].bandwidth(0).value = 1;
  const std::string page = written(write_comparison_page, Compared(fleet));
  EXPECT_THAT(page, HasSubstr("nn…"));
  EXPECT_THAT(page, Not(HasSubstr("\ufffd")));
}

TEST(ComparisonFormats, OfASickFleetAreBoundedButForTheJson) {
  std::vector<MadeRun> fleet = made_fleet(300, 4);
  for (MadeRun& run : fleet) {
    for (Result& result : run.results) result.status = Status::kFail;
  }
  const Compared compared(fleet);
  const std::string page = written(write_comparison_page, compared);
  EXPECT_THAT(page, HasSubstr("And 100 more"));
  EXPECT_LT(page.size(), 500'000);
  EXPECT_THAT(written(write_comparison_text, compared), HasSubstr("and 250 more; --json has all"));
  EXPECT_EQ(Json::parse(written(write_comparison_json, compared))["outliers"].size(), 300 * 8);
}

}  // namespace
}  // namespace gpuqual::test
