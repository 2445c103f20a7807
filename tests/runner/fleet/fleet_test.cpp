// `gpuqual fleet` against scripts that answer as Slurm does. ci/test-slurm has the real one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "core/model/finding.hpp"
#include "core/model/journal.hpp"
#include "runner/fleet/slurm.hpp"
#include "tests/support/slurm_stand_ins.hpp"

namespace gpuqual::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// What a node's run leaves in its journal.
struct Journal {
  Status status = Status::kPass;
  std::vector<Finding> findings;
  int gpus = 2;
  double bandwidth = 1000;
  bool finished = true;
  std::optional<std::string> cut_short;
  std::optional<std::string> virtual_node;
};

Journal failing(const std::string& message = "3 errors",
                const FindingKind& kind = kind::kRasUncorrectable) {
  return {.status = Status::kFail, .findings = {make_finding(kind, "0000:03:00.0", message)}};
}

Journal crashed_by(int signal) {
  Journal run = failing("its process died", kind::kCrash);
  run.findings[0].signal = signal;
  return run;
}

// Nodes are named n1, n2, ..., and the job of each has its number.
class Fleet : public testing::Test {
 protected:
  Fleet() {
    slurm_.program("sinfo", R"(echo "sinfo: warning: noise"; cat "$here/nodes")");
    slurm_.program("sbatch", kAccept);
    slurm_.program("squeue", R"(cat "$here/jobs")");
    slurm_.program("scancel", R"(: >"$here/jobs")");
    slurm_.program("scontrol", R"([ "$1" != show ] || echo "$3" | tr , '\n')");
  }

  void list(const std::string& row) { slurm_.write("nodes", "node|" + row + "\n", std::ios::app); }

  // `end` is "STATE|exit status|reason".
  void add_node(const std::optional<Journal>& journal,
                const std::string& end = "COMPLETED|0|None") {
    const std::string name = fmt::format("n{}", ++nodes_);
    list(name + "|gpu*|up|idle|gpu:mi210:2(S:0-1)|none");
    if (!end.empty()) slurm_.write("jobs", fmt::format("{}|{}\n", nodes_, end), std::ios::app);
    if (journal) write_journal(slurm_.path() / "runs" / name, *journal);
  }

  Outcome fleet(Words arguments = {}) const {
    arguments.insert(arguments.begin(), {"fleet", "--partition", "gpu", "--out", slurm_ / "out"});
    return gpuqual(arguments, {{"PATH", slurm_.search_path()}, {"SQUEUE_STATES", "R"}});
  }

  Json report() const { return Json::parse(slurm_.read("out/fleet.json")); }

  // "pass" or "no-report/timeout" for each node.
  Words statuses() const {
    Words found;
    const Json nodes = report().at("nodes");
    for (const Json& node : nodes) {
      found.push_back(node.at("status"));
      if (!node.at("cause").is_null()) found.back() += "/" + node.at("cause").get<std::string>();
    }
    return found;
  }

  Words drained() const {
    Words names;
    for (const std::string& call : slurm_.calls("scontrol")) {
      if (call.starts_with("update")) names.push_back(split(call, " =").at(2));
    }
    return names;
  }

  static constexpr const char* kAccept = R"(for node; do :; done
[ ! -e "$here/runs/$node" ] || mv "$here/runs/$node" "$here/out/nodes/"
echo "${node#n};cluster")";

  StandIns slurm_;

 private:
  static void write_journal(const std::filesystem::path& folder, const Journal& run) {
    JournalWriter journal(folder);
    journal.append({0, RunStarted{.host = "host", .virtual_node = run.virtual_node}});
    NodeSeen node;
    for (int i = 0; i < run.gpus; ++i) {
      node.gpus.push_back({.index = i, .pci = fmt::format("0000:{}3:00.0", 2 * i), .sku = "mi210"});
    }
    journal.append({0, node});
    for (const Gpu& gpu : node.gpus) {
      Result result{{"Bandwidth.Triad", gpu.index, Xnack::kOff}, run.status};
      result.measurements = {
          {.name = "bandwidth", .value = run.bandwidth, .unit = "GB/s", .ranking = Ranking()}};
      journal.append({1, result});
    }
    for (const Finding& finding : run.findings) journal.append({1, finding});
    if (run.finished) journal.append({2, RunFinished{run.cut_short}});
  }

  int nodes_ = 0;
};

TEST(Gres, CountsGpusOfEveryType) {
  for (const auto& [gres, gpus] : {std::pair{"(null)", 0},
                                   {"gpu:8", 8},
                                   {"gpu", 1},
                                   {"gpu:mi210", 1},
                                   {"gpu:mi210:4(S:0,2),gpu:mi100:2(S:1),shard:64", 6},
                                   {"gpumem:64G,nic:2", 0}}) {
    EXPECT_EQ(fleet::count_gpus(gres), gpus) << gres;
  }
}

TEST_F(Fleet, GivesEachNodeAnExclusiveJobWithAllItsGpus) {
  add_node(Journal());
  list("cpu1|gpu*|up|idle|(null)|none");
  const Outcome outcome =
      fleet({"--sbatch=--account=ops", "--sbatch", "--qos=high", "--", "--duration", "8h"});
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("no GPUs in Slurm: cpu1"), Not(HasSubstr("REHEAR"))));
  EXPECT_THAT(slurm_.calls("sbatch"),
              ElementsAre(AllOf(HasSubstr("--time=510 --gres=gpu:2 --account=ops --qos=high"),
                                HasSubstr("--nodelist=n1 --nodes=1 --exclusive --no-requeue"))));
}

TEST_F(Fleet, KeepsInconclusiveApartFromFail) {
  add_node(Journal());
  add_node(Journal{.status = Status::kBlocked}, "FAILED|768|NonZeroExitCode");
  EXPECT_EQ(fleet({"--drain"}).code, 3);
  EXPECT_THAT(statuses(), ElementsAre("pass", "inconclusive"));
  EXPECT_THAT(drained(), IsEmpty());
}

TEST_F(Fleet, SaysWhyANodeIsSilentAndDrainsOnlyThoseThatMayHaveHung) {
  add_node(Journal{.cut_short = "interrupted by SIGTERM"}, "TIMEOUT|768|TimeLimit");
  add_node(Journal{.finished = false}, "NODE_FAIL|0|NodeDown");
  add_node(Journal{.finished = false}, "");
  add_node(Journal{.finished = false}, "PREEMPTED|0|None");
  add_node(std::nullopt, "PENDING|0|Resources");
  add_node(std::nullopt, "FAILED|90:0|NonZeroExitCode");
  add_node(std::nullopt, "COMPLETED|0|None");
  add_node(std::nullopt, "COMPLETED|0|None");
  slurm_.write("runs/n8/events.jsonl", "garbage\nmore\n");
  list("n9|gpu*|up|down*|gpu:2|Not responding");
  const Outcome outcome = fleet({"--drain", "--deadline", "8s"});
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(
      statuses(),
      ElementsAre("no-report/timeout", "no-report/node-failure", "no-report/killed",
                  "no-report/cancelled", "no-report/deadline", "no-report/not-shared",
                  "no-report/not-started", "no-report/unreadable", "no-report/unavailable"));
  EXPECT_THAT(drained(), ElementsAre("n1", "n2", "n3"));
  EXPECT_THAT(outcome.output, HasSubstr("n5: its job was pending (Resources) at the deadline"));
  EXPECT_THAT(slurm_.calls("scancel"), ElementsAre(HasSubstr("--name=gpuqual-")));
  EXPECT_EQ(report()["nodes"][8]["findings"][0]["kind"], "no-report");
}

TEST_F(Fleet, ACancelledRunKeepsItsFailuresButNotThoseThatSlurmCaused) {
  add_node(failing(), "CANCELLED|0|None");
  add_node(crashed_by(SIGTERM), "CANCELLED|0|None");
  EXPECT_EQ(fleet().code, 1);
  EXPECT_THAT(statuses(), ElementsAre("fail", "no-report/cancelled"));
}

TEST_F(Fleet, ATimeLimitCountsWhicheverProcessGetsTheSignalFirst) {
  add_node(Journal{.cut_short = "interrupted by SIGTERM"}, "TIMEOUT|0|None");
  add_node(Journal{.cut_short = "interrupted: gpuqual-suites was ended by SIGTERM"},
           "TIMEOUT|0|None");
  EXPECT_EQ(fleet({"--drain"}).code, 1);
  EXPECT_THAT(statuses(), ElementsAre("no-report/timeout", "no-report/timeout"));
  EXPECT_THAT(drained(), ElementsAre("n1", "n2"));
}

TEST_F(Fleet, ARunThatSawFewerGpusThanSlurmCountsIsNoPass) {
  add_node(Journal{.gpus = 1});
  add_node(Journal{.findings = {make_finding(kind::kGpuWithheld, "0000:23:00.0", "")}, .gpus = 1});
  add_node(Journal{.gpus = 1, .virtual_node = "1xmi210"});
  EXPECT_THAT(fleet().output, HasSubstr("n1: missing-gpu: Slurm counts 2 GPUs, and the run saw 1"));
  EXPECT_THAT(statuses(), ElementsAre("fail", "inconclusive", "fail"));
}

TEST_F(Fleet, ShowsAnOutlierUnderItsNodesNameAndDrainsNothing) {
  for (int i = 1; i <= 10; ++i) add_node(Journal{.bandwidth = i == 7 ? 920.0 : 1000.0 + i});
  add_node(Journal{.bandwidth = 10, .virtual_node = "2xmi210"});
  const Outcome outcome = fleet({"--drain"});
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("n7, GPU 0 (0000:03:00.0): Bandwidth.Triad"),
                                    HasSubstr("REHEARSAL")));
  const Json outliers = report()["outliers"];
  ASSERT_THAT(outliers, SizeIs(2));
  for (const Json& outlier : outliers) EXPECT_EQ(outlier["host"], "n7");
  EXPECT_THAT(drained(), IsEmpty());
}

TEST_F(Fleet, TextFromAReportStaysTextInTheCommands) {
  const std::string text = "it's $(echo x) `echo y`;\n  scontrol \"z\"|\033[2J";
  add_node(Journal{.status = Status::kFail,
                   .findings = {make_finding(kind::kWrongResult, text, text)},
                   .virtual_node = "2xmi210"});
  const Words lines = split(fleet().output, "\n");
  EXPECT_THAT(drained(), IsEmpty());
  for (const std::string& line : lines) {
    if (line.starts_with("  scontrol"))
      execute({"sh", "-c", line}, {{"PATH", slurm_.search_path()}});
  }
  EXPECT_THAT(slurm_.calls("scontrol"),
              ElementsAre("update NodeName=n1 State=DRAIN Reason=gpuqual REHEARSAL: wrong-result "
                          "at it's $(echo x) `echo y`; scontrol z [2J"));
  EXPECT_EQ(report()["virtual"], true);
}

TEST_F(Fleet, LeavesTheReasonOfANodeThatWasDrainedMeanwhile) {
  add_node(failing());
  slurm_.program("squeue", R"(echo 'node|n1|gpu*|up|drained|gpu:2|fan | 3' >"$here/nodes"
cat "$here/jobs")");
  EXPECT_THAT(fleet({"--drain"}).output, HasSubstr("Drained already\n  n1: fan | 3"));
  EXPECT_THAT(drained(), IsEmpty());
}

TEST_F(Fleet, DoesNotWaitForANodeThatWentDownMeanwhile) {
  add_node(std::nullopt, "PENDING|0|Resources");
  slurm_.program("squeue", R"(echo 'node|n1|gpu*|up|down|gpu:2|power' >"$here/nodes"
cat "$here/jobs")");
  EXPECT_THAT(fleet().output, HasSubstr("n1: it takes no jobs: it is down (power)"));
  EXPECT_THAT(slurm_.calls("scancel"), testing::Contains("--quiet 1"));
}

TEST_F(Fleet, DoesNotDrainMostOfAFleet) {
  for (int i = 0; i < 4; ++i) add_node(failing());
  add_node(Journal());
  EXPECT_THAT(fleet({"--drain"}).output, HasSubstr("No node was drained: 4 of the 5 nodes"));
  EXPECT_THAT(drained(), IsEmpty());
  EXPECT_THAT(report()["drain"], SizeIs(4));
}

TEST_F(Fleet, SaysWhenItMayNotDrain) {
  add_node(failing());
  slurm_.program("scontrol", "echo 'slurm_update error: Invalid user id'; exit 1");
  EXPECT_THAT(fleet({"--drain"}).output,
              AllOf(HasSubstr("To drain"), HasSubstr("Invalid user id")));
  EXPECT_EQ(report()["drain"][0]["done"], false);
}

TEST_F(Fleet, AsksAboutAllJobsAtOnceAndOutlastsARestartOfTheController) {
  for (int i = 0; i < 100; ++i) add_node(Journal());
  slurm_.program("squeue", R"([ -z "$SQUEUE_STATES" ] || exit 0
mkdir "$here/restarted" 2>/dev/null && exit 1
cat "$here/jobs")");
  EXPECT_THAT(fleet().output, HasSubstr("PASS: 100 nodes: 100 pass"));
  EXPECT_THAT(slurm_.calls("squeue"), SizeIs(2));
  EXPECT_THAT(slurm_.calls("sinfo"), SizeIs(1));
}

TEST_F(Fleet, SubmitsTheRestAsALimitOnJobsAllows) {
  for (int i = 0; i < 3; ++i) add_node(Journal());
  slurm_.program("sbatch", R"(mkdir "$here/queued" 2>/dev/null ||
  { echo "sbatch: error: QOSMaxSubmitJobPerUserLimit"; exit 1; }
)" + std::string(kAccept));
  slurm_.program("squeue", R"(rmdir "$here/queued"; cat "$here/jobs")");
  EXPECT_THAT(fleet().output, HasSubstr("PASS: 3 nodes"));
}

TEST_F(Fleet, ARefusalIsAnErrorAndLeavesTheFolderFree) {
  add_node(Journal());
  add_node(Journal());
  slurm_.program("sbatch", "echo 'sbatch: error: Invalid account'; exit 1");
  const Outcome refused = fleet();
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.output, HasSubstr("Invalid account"));
  EXPECT_THAT(slurm_.calls("sbatch"), SizeIs(1));

  slurm_.program("sbatch", R"(case $* in *=n1\ *) echo 'Requested node is reserved'; exit 1; esac
)" + std::string(kAccept));
  EXPECT_EQ(fleet().code, 1);
  EXPECT_THAT(statuses(), ElementsAre("no-report/refused", "pass"));
  EXPECT_THAT(fleet().output, HasSubstr("already holds a fleet"));
}

TEST_F(Fleet, MistakesAreFoundBeforeAnyJob) {
  add_node(Journal());
  for (const auto& [arguments, error] : std::vector<std::pair<Words, std::string>>{
           {{"--", "--level", "best"}, "unknown level 'best'"},
           {{"--", "--levle", "quick"}, "--levle"},
           {{"--", "--out", "x"}, "--out is not for a fleet"},
           {{"--job-time", "1h", "--", "--level", "soak"}, "--job-time must be longer"},
           {{"--sbatch", "ops"}, "not one long option"},
           {{"--sbatch=--array=1-4"}, "conflicts"},
           {{"--nodes", "n1,n7"}, "no node n7 in partition gpu"}}) {
    const Outcome outcome = fleet(arguments);
    EXPECT_EQ(outcome.code, 2) << error;
    EXPECT_THAT(outcome.output, HasSubstr(error));
  }
  EXPECT_THAT(slurm_.calls("sbatch"), IsEmpty());
}

TEST_F(Fleet, SaysWhenSlurmIsAbsent) {
  const Outcome outcome =
      gpuqual({"fleet", "--nodes", "n1", "--out", slurm_ / "out"}, {{"PATH", slurm_.path()}});
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output, HasSubstr("sinfo is not in PATH"));
}

}  // namespace
}  // namespace gpuqual::test
