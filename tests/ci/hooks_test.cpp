// The hooks in ci/, each called as its system calls it.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "tests/support/slurm_stand_ins.hpp"

namespace gpuqual::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kPasses = "echo 'PASS: 7 checks passed (n1, level health, 0.1 s)'";
constexpr const char* kFails = "echo 'FAIL: no-gpu (n1, level health, 0.1 s)'; exit 1";
constexpr const char* kUnsure = "echo 'INCONCLUSIVE: 1 check could not run (n1, 1 s)'; exit 3";
constexpr const char* kBreaks = "echo 'error while loading shared libraries'; exit 127";
constexpr const char* kHangs = "trap '' TERM; sleep 100";

// NHC sources its checks with globbing off, and `die` passes the message through eval.
constexpr const char* kAsNhcDoes = R"nhc(set -f; TIMEOUT=${2:-30}; NHC_START_TS=0
log() { echo "log: $*"; }; syslog() { :; }
die() { code=$1; shift; eval echo "'die $code: $*'"; }
source "$1"; eval check_gpuqual)nhc";

std::string shipped(const std::string& name) { return GPUQUAL_SOURCE_DIR "/ci/" + name; }

class Hooks : public testing::Test {
 protected:
  Hooks() {
    node_.program("logger", "");
    node_.program("scontrol", R"([ "$1" != show ] || cat "$here/record")");
    slurm_shows("IDLE");
    set("path = " + node_.search_path() + "\nreports = " + node_ / "reports");
    set("spare_folders = /dev/null/none '" + node_ / "spare" + "'");
  }

  void set(const std::string& line) const { node_.write("hooks.conf", line + '\n', std::ios::app); }
  void gpuqual_that(const std::string& body) const { node_.program("gpuqual", body); }

  void slurm_shows(const std::string& state, const std::string& more = "   Gres=gpu:2") const {
    node_.write("record", "NodeName=n1\n   State=" + state + " ThreadsPerCore=1\n" + more + '\n');
  }

  // With no PATH, as under Slurm. `outside` is the command that makes a virtual node, if any.
  Outcome call(const Words& command, Words outside = {}) const {
    outside.insert(outside.end(), {"env", "-u", "PATH", "SLURMD_NODENAME=n1",
                                   "GPUQUAL_HOOKS_CONF=" + node_ / "hooks.conf"});
    outside.insert(outside.end(), command.begin(), command.end());
    return execute(outside);
  }

  static Words virtual_node(const std::string& fault = "") {
    if (fault.empty()) return {built("gpuqual-vnode"), "4xmi210", "--"};
    return {built("gpuqual-vnode"), "4xmi210", "--inject", fault, "--"};
  }

  Outcome plugin(const Words& outside = {}) const {
    return call({shipped("kubernetes/npd-plugin")}, outside);
  }
  Outcome health_check() const { return call({shipped("slurm/health-check")}); }
  Outcome prolog(const std::string& gpus, const std::string& fault = "") const {
    return call({"SLURM_JOB_GPUS=" + gpus, "SLURM_CONF=" + node_ / "it's etc/slurm.conf",
                 shipped("slurm/prolog")},
                virtual_node(fault));
  }
  Outcome nhc(const std::string& timeout = "") const {
    return call({"/bin/bash", "-c", kAsNhcDoes, "nhc", shipped("nhc/gpuqual.nhc"), timeout});
  }

  Words updates() const {
    Words calls = node_.calls("scontrol");
    std::erase_if(calls, [](const std::string& call) { return call.starts_with("show"); });
    return calls;
  }

  // What a `timeout` that stands in for the real one was told to give gpuqual.
  int seconds_given() const {
    Words calls = node_.calls("timeout");
    std::erase_if(calls, [](const std::string& call) { return !call.starts_with("--kill-after"); });
    return std::stoi(split(calls.at(0), " ").at(1));
  }

  StandIns node_;
};

TEST_F(Hooks, ReadTheVerdictOfTheRealProgram) {
  set("program = " + built("gpuqual"));
  const Outcome healthy = plugin(virtual_node());
  EXPECT_EQ(healthy.code, 0) << healthy.output;
  const Outcome faulty = plugin(virtual_node("ecc-uncorrectable:gpu=1"));
  EXPECT_EQ(faulty.code, 1);
  EXPECT_EQ(faulty.output, "gpuqual: REHEARSAL ras-uncorrectable at 0000:23:00.0\n");
  EXPECT_THAT(node_.read("reports/npd-fail/report.json"), HasSubstr("ras-uncorrectable"));
}

TEST_F(Hooks, ThePluginHasThreeAnswers) {
  for (const auto& [body, code] : {std::pair{kPasses, 0},
                                   {kFails, 1},
                                   {kUnsure, 2},
                                   {kBreaks, 2},
                                   {"exit 0", 2},
                                   {"exit 1", 1},
                                   {"echo 'FAIL: hang (n1)'; echo later; kill -KILL $$", 1},
                                   {"kill -KILL $$", 2}}) {
    gpuqual_that(body);
    EXPECT_EQ(plugin().code, code) << body;
  }
  EXPECT_THAT(node_.calls("gpuqual"), testing::Each(EndsWith("--level health")));
}

TEST_F(Hooks, UseTheProgramThatWasInstalledWithThem) {
  gpuqual_that(kPasses);
  set("path = /usr/bin:/bin");
  const auto installed = node_.path() / "share/gpuqual";
  for (const std::string folder : {"hooks", "kubernetes"}) {
    create_directories(installed / folder);
    std::filesystem::copy(shipped(folder), installed / folder);
  }
  create_symlink(installed / "kubernetes/npd-plugin", node_.path() / "link");
  EXPECT_EQ(call({node_ / "link"}).output, "gpuqual: 7 checks passed\n");
}

TEST_F(Hooks, ThePluginSaysAtMost80Bytes) {
  gpuqual_that("printf 'FAIL: %0300d (n1)\\n' 0; exit 1");
  EXPECT_EQ(plugin().output, "gpuqual: " + std::string(71, '0') + '\n');
}

TEST_F(Hooks, AHangIsAProblem) {
  set("health_seconds = 1");
  gpuqual_that(kHangs);
  const Outcome outcome = plugin();
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.output, "gpuqual: hang: no verdict in 1 s\n");
}

TEST_F(Hooks, NoCheckStartsBehindOneThatIsStuck) {
  set("health_seconds = 1");
  gpuqual_that(kPasses);
  node_.write("reports/npd.lock", "");
  EXPECT_EQ(plugin({"flock", "--close", node_ / "reports/npd.lock"}).code, 1);
  EXPECT_THAT(node_.calls("gpuqual"), IsEmpty());
}

TEST_F(Hooks, ThePluginsConfigurationLeavesItTimeAndDeclaresItsCondition) {
  const Json config = Json::parse(std::ifstream(shipped("kubernetes/npd-config.json")));
  EXPECT_EQ(config["rules"][0]["condition"], config["conditions"][0]["type"]);
  EXPECT_EQ(config["rules"][0]["timeout"], config["pluginConfig"]["timeout"]);
  set("health_seconds = 600");
  node_.program("timeout", "");
  plugin();
  EXPECT_LT(seconds_given() + 4, std::stoi(config["rules"][0]["timeout"].get<std::string>()));
}

TEST_F(Hooks, SettingsReadAlikeInAnyEncoding) {
  gpuqual_that(kUnsure);
  const std::string text =
      node_.read("hooks.conf") + "# note\r\nON_Inconclusive=Fail \r\noptions = \"--filter *\"\r\n";
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  for (const std::string& file : {"\xef\xbb\xbf" + text, wide}) {
    node_.write("hooks.conf", file);
    EXPECT_EQ(plugin().code, 1);
  }
  EXPECT_THAT(node_.calls("gpuqual"), AllOf(SizeIs(2), testing::Each(HasSubstr(" --filter * "))));
}

TEST_F(Hooks, SettingsReadAlikeAsPeopleTypeThem) {
  gpuqual_that(kFails);
  const std::string own = node_.read("hooks.conf");
  for (const char* lines : {"# note\rnodes = n*\roptions = --expect mi210\r",
                            "nodes =\u00a0n*\noptions = --expect\u00a0mi210\n",
                            "nodes = 'n*' # all\noptions = --expect mi210  # as bought\n"}) {
    node_.write("hooks.conf", own + lines);
    EXPECT_EQ(plugin().code, 1) << lines;
  }
  EXPECT_THAT(node_.calls("gpuqual"),
              AllOf(SizeIs(3), testing::Each(HasSubstr(" --expect mi210 --level health"))));

  node_.write("hooks.conf", own + "nodes = \u201cn*\u201d\n");
  EXPECT_EQ(plugin().code, 1);
}

TEST_F(Hooks, AMistakeInTheSettingsIsNamed) {
  gpuqual_that(kPasses);
  set("helth_seconds = 5");
  const Outcome outcome = health_check();
  EXPECT_THAT(outcome.output, HasSubstr("hooks.conf, line 4: helth_seconds = 5"));
  EXPECT_THAT(updates(), IsEmpty());
}

TEST_F(Hooks, AMistakeVoidsNoOtherSettingAndTheNodeIsStillChecked) {
  const std::string own = node_.read("hooks.conf");
  for (const char* mistake : {"helth_seconds = 5\n", "program = /none\n", "options = 'open\n"}) {
    node_.write("hooks.conf", mistake + own);
    gpuqual_that(kFails);
    EXPECT_EQ(plugin().output, "gpuqual: no-gpu\n") << mistake;
    gpuqual_that(kPasses);
    EXPECT_EQ(plugin().code, 2) << mistake;
  }
  set("on_error = fail");
  EXPECT_EQ(plugin().code, 1);
  gpuqual_that(kUnsure);
  EXPECT_EQ(plugin().code, 1);
}

TEST_F(Hooks, AnOptionThatGpuqualRefusesIsLeftOut) {
  const std::string refuses = R"(case "$*" in *Typo*) echo "no check is Typo"; exit 2;; esac;)";
  set("options = --strict --filter Typo --expect mi210");
  gpuqual_that(refuses + kFails);
  EXPECT_EQ(plugin().code, 1);
  EXPECT_THAT(node_.calls("gpuqual").back(), EndsWith(" --strict --expect mi210 --level health"));

  set("options = --filter Typo --config Typo");
  gpuqual_that(refuses + kPasses);
  const Outcome outcome = plugin();
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.output, HasSubstr("no check is Typo"));
}

TEST_F(Hooks, QuotesInOptionsWorkAsInAShell) {
  gpuqual_that(R"sh(shift 3; printf '<%s>' "$@" >"$here/words";)sh" + std::string(kPasses));
  set(R"sh(options = --filter 'Ras,Host' --config="/a #b/it's" $(id) c#d  # it's a comment)sh");
  EXPECT_EQ(plugin().code, 0);
  EXPECT_EQ(node_.read("words"),
            "<--filter><Ras,Host><--config=/a #b/it's><$(id)><c#d><--level><health>");
}

TEST_F(Hooks, ANodeIsKnownByAnyOfItsNames) {
  gpuqual_that(kFails);
  for (const auto& [nodes, name] : {std::pair{"gpu*", "gpu01"},
                                    {"gpu*", "GPU01"},
                                    {"GPU0[1-4]", "gpu01.site.example"},
                                    {"gpu*.site.example", "gpu01"},
                                    {"*.site.example", "gpu01.site.example"}}) {
    set(std::string("nodes = ") + nodes);
    EXPECT_EQ(plugin({"env", std::string("NODE_NAME=") + name}).code, 1) << nodes << ' ' << name;
  }
}

TEST_F(Hooks, ANodeThatIsLeftOutIsNeitherHealthyNorDrained) {
  gpuqual_that(kFails);
  set("nodes = elsewhere*\non_inconclusive = fail\non_error = fail");
  EXPECT_EQ(plugin().code, 2);
  for (const Outcome& outcome : {health_check(), prolog("0"), nhc()}) {
    EXPECT_EQ(outcome.code, 0);
    EXPECT_THAT(outcome.output, HasSubstr("not checked: n1 is not among the nodes"));
  }
  EXPECT_THAT(node_.calls("gpuqual"), IsEmpty());
}

TEST_F(Hooks, TheNodeIsCheckedWhenTheReportsCannotBeWritten) {
  set("reports = /dev/null/reports");
  gpuqual_that(kFails);
  EXPECT_EQ(nhc().code, 1);
  const std::string spare = "spare/gpuqual-hooks-" + std::to_string(geteuid());
  EXPECT_THAT(node_.read(spare + "/nhc-fail/output.txt"), HasSubstr("FAIL: no-gpu"));
  gpuqual_that(kUnsure);
  EXPECT_THAT(nhc().output, HasSubstr("no-gpu, and no pass since"));

  set("spare_folders =");
  gpuqual_that(kFails);
  EXPECT_EQ(health_check().code, 1);
  EXPECT_EQ(node_.calls("gpuqual").back(), "run --level health");
}

TEST_F(Hooks, ARunThatLosesItsDiskStartsAgainElsewhere) {
  gpuqual_that(R"(case "$3" in */reports/*) rm -r "$here/reports"; exit 2;; esac;)" +
               std::string(kFails));
  EXPECT_EQ(plugin().output, "gpuqual: no-gpu\n");
  EXPECT_THAT(node_.calls("gpuqual"), SizeIs(2));
}

TEST_F(Hooks, AFailureThatAKilledRunRecordedCounts) {
  const std::string dies = R"(mkdir "$3"; echo {} >"$3/events.jsonl"; kill -KILL $$)";
  for (const auto& [reported, code] : {std::pair{"1", 1}, {"3", 2}}) {
    gpuqual_that(std::string("[ $1 != report ] || exit ") + reported + ";" + dies);
    EXPECT_EQ(plugin().code, code);
  }
}

TEST_F(Hooks, TheShippedSettingsAreAllValid) {
  gpuqual_that(kPasses);
  const std::string own = node_.read("hooks.conf");
  std::ifstream file(shipped("hooks/hooks.conf"));
  for (std::string line; std::getline(file, line);) {
    if (line.size() > 1 && line[1] != ' ') set(line.substr(1));
  }
  set(own);
  EXPECT_EQ(plugin().output, "gpuqual: 7 checks passed\n");
}

TEST_F(Hooks, TheHealthCheckDrainsOnlyOnAFailure) {
  for (const char* body : {kPasses, kUnsure, kBreaks}) {
    gpuqual_that(body);
    EXPECT_EQ(health_check().code, 0);
  }
  EXPECT_THAT(node_.calls("logger"), ElementsAre(HasSubstr("inconclusive"), HasSubstr("127")));
  gpuqual_that(kFails);
  EXPECT_EQ(health_check().code, 1);
  EXPECT_THAT(updates(), ElementsAre("update NodeName=n1 State=DRAIN Reason=gpuqual: no-gpu"));
}

TEST_F(Hooks, TheHealthCheckKeepsAnOperatorsReason) {
  gpuqual_that(kFails);
  const std::string reason = "   Gres=gpu:2\n   Reason=fan [3] [ann@2026-01-01T10:00:00]";
  slurm_shows("MIXED+DRAIN", reason);
  health_check();
  slurm_shows("DOWN", reason);
  health_check();
  node_.program("scontrol", "exit 1");
  EXPECT_EQ(health_check().code, 2);
  EXPECT_THAT(updates(), ElementsAre(EndsWith("Reason=fan [3]; gpuqual: no-gpu")));
}

TEST_F(Hooks, TheHealthCheckSparesNodesThatNeverHadAGpu) {
  gpuqual_that(kFails);
  slurm_shows("IDLE", "   Gres=(null)");
  EXPECT_EQ(health_check().code, 0);
  gpuqual_that("echo 'FAIL: no-gpu; 1 warning (n1, level health, 0.1 s)'; exit 1");
  EXPECT_EQ(health_check().code, 0);
  set("nodes = gpu* mi*");
  EXPECT_EQ(health_check().code, 0);
  set("nodes = gpu* n[0-9]");
  EXPECT_EQ(health_check().code, 1);
}

TEST_F(Hooks, TheHealthCheckDrainsANodeWhoseGpusAreAllDead) {
  gpuqual_that(
      "echo 'FAIL: no-gpu, missing-gpu at 0000:03:00.0 (n1, level health, 0.1 s)'; exit 1");
  slurm_shows("IDLE", "   Gres=(null)");
  EXPECT_EQ(health_check().code, 1);
}

TEST_F(Hooks, ASlurmListOfNodesIsAnErrorAndNoSilentPass) {
  gpuqual_that(kPasses);
  const std::string own = node_.read("hooks.conf");
  for (const char* line : {"nodes = n[01-16]", "nodes = n1,n2"}) {
    node_.write("hooks.conf", own + line);
    EXPECT_THAT(health_check().output, testing::HasSubstr("bad value"));
  }
}

// The virtual driver probes each four GPUs in reverse.
TEST_F(Hooks, ThePrologFindsTheJobsGpusByTheirDeviceFiles) {
  gpuqual_that(kPasses);
  EXPECT_EQ(prolog("").code, 0);
  prolog("0,2");
  set("slurm_gpus = PCI");
  prolog("0,2");
  set("slurm_gpus = /dev/dri/renderD130 /dev/dri/renderD128");
  prolog("1");
  EXPECT_THAT(
      node_.calls("gpuqual"),
      ElementsAre(EndsWith("--level quick --gpus 0000:63:00.0,0000:23:00.0"),
                  EndsWith("--gpus 0000:03:00.0,0000:43:00.0"), EndsWith("--gpus 0000:63:00.0")));
}

TEST_F(Hooks, ThePrologFollowsGresConf) {
  constexpr const char* kByAddress = "--gpus 0000:03:00.0";
  constexpr const char* kByFile = "--gpus 0000:63:00.0";
  gpuqual_that(kPasses);
  node_.write("it's etc/more gpus.conf", "AutoDetect=rsmi");
  for (const auto& [text, first_gpu] :
       {std::pair{"AutoDetect=rsmi\nName=gpu File=/dev/dri/renderD[128-131]\n", kByAddress},
        {"\ufeffautodetect = \"RSMI\" # by rocm-smi\r\n", kByAddress},
        {"AutoDetect=full\n", kByAddress},
        {"AutoDetect=rsmi\nName=gpu File=/dev/dri/renderD[128-130]\n", "--gpus 0000:23:00.0"},
        {"Name=gpu File=/dev/dri/renderD131\nName=gpu File=/dev/dri/renderD128\n", kByAddress},
        {"Name=gpu MultipleFiles=/dev/dri/card3,/dev/dri/renderD131\n", kByAddress},
        {"Include more gpus.conf\n", kByAddress},
        {"AutoDetect=nvml\nNodeName=m[01-16],n[0-2,7] \\\n  AutoDetect=rsmi\n", kByAddress},
        {"NodeName=\"n1\" AutoDetect=off\nAutoDetect=rsmi\n", kByFile},
        {"#AutoDetect=rsmi\nNodeName=n[01-09],n10,* AutoDetect=rsmi\n", kByFile},
        {"NodeName=n$(echo${IFS}1) AutoDetect=rsmi\nInclude gres.conf\n", kByFile},
        {"Name=gpu File=/dev/dri/renderD[128-135]\n", kByFile},
        {"NodeName=n1 Name=gpu Type=mi210 File=\"/dev/dri/renderD[129-131]\"",
         "--gpus 0000:43:00.0"}}) {
    node_.write("it's etc/gres.conf", text);
    EXPECT_EQ(prolog("0").output, "") << text;
    EXPECT_THAT(node_.calls("gpuqual").back(), EndsWith(first_gpu)) << text;
  }
}

TEST_F(Hooks, ThePrologTakesNoOtherGpuForOneThatIsLost) {
  gpuqual_that(kPasses);
  node_.write("it's etc/gres.conf", "Name=gpu File=/dev/dri/renderD[128,140,129]\n");
  EXPECT_THAT(prolog("1").output, HasSubstr("missing-gpu"));
  EXPECT_EQ(prolog("2").code, 0);
  EXPECT_THAT(node_.calls("gpuqual"), ElementsAre(EndsWith("--gpus 0000:43:00.0")));
}

TEST_F(Hooks, ThePrologLeavesOutARadeonAndDoesNotGuessWhetherSlurmCountsIt) {
  gpuqual_that(kPasses);
  node_.write("it's etc/gres.conf", "AutoDetect=rsmi\n");
  prolog("0", "radeon:gpu=1");
  EXPECT_THAT(prolog("2", "radeon:gpu=1").output, HasSubstr("set slurm_gpus"));
  set("slurm_gpus = pci");
  prolog("1,2", "radeon:gpu=1");
  EXPECT_EQ(prolog("1", "radeon:gpu=1").code, 0);
  EXPECT_THAT(node_.calls("gpuqual"),
              ElementsAre(EndsWith("--gpus 0000:03:00.0"), EndsWith("--level health"),
                          EndsWith("--gpus 0000:43:00.0")));
}

TEST_F(Hooks, ThePrologFailsOnlyForAnUnfitNode) {
  for (const auto& [body, code] : {std::pair{kFails, 1}, {kUnsure, 0}, {kBreaks, 0}}) {
    gpuqual_that(body);
    EXPECT_EQ(prolog("0").code, code) << body;
  }
  EXPECT_EQ(prolog("all").code, 0);
  EXPECT_THAT(node_.calls("gpuqual").back(), EndsWith("--level health"));
  const Outcome lost = prolog("4");
  EXPECT_EQ(lost.code, 1);
  EXPECT_THAT(lost.output, HasSubstr("missing-gpu"));
  set("on_error = fail");
  EXPECT_EQ(prolog("0").code, 1);
}

TEST_F(Hooks, ACheckOfTheNodeIsNotNarrowedToAJobsGpus) {
  gpuqual_that(std::string(R"([ -z "$SLURM_JOB_ID" ] || exit 0; )") + kFails);
  EXPECT_EQ(plugin({"env", "SLURM_JOB_ID=5", "SLURM_JOB_GPUS=1"}).code, 1);
}

TEST_F(Hooks, ADurationAmongTheOptionsIsAMistakeAndNoHang) {
  gpuqual_that(kPasses);
  set("options = --duration 10m --strict --duration=1h");
  EXPECT_EQ(plugin().code, 2);
  EXPECT_THAT(node_.calls("gpuqual"),
              ElementsAre(AllOf(HasSubstr("--strict"), Not(HasSubstr("--duration")),
                                Not(HasSubstr("10m")))));
}

TEST_F(Hooks, TheNhcCheckDiesWithAMessageThatSurvivesEval) {
  gpuqual_that(R"sh(echo "FAIL: it's '\$(echo x)' (n1)"; exit 1)sh");
  const Outcome outcome = nhc();
  EXPECT_EQ(outcome.code, 1);
  EXPECT_EQ(outcome.output, "die 1: gpuqual: it s echo x\n");
}

TEST_F(Hooks, UnderNhcAFailureStandsUntilAPass) {
  for (const auto& [body, code] :
       {std::pair{kBreaks, 0}, {kFails, 1}, {kBreaks, 1}, {kPasses, 0}, {kUnsure, 0}}) {
    gpuqual_that(body);
    EXPECT_EQ(nhc().code, code) << body;
  }
}

TEST_F(Hooks, TheNhcCheckEndsBeforeNhcsWatchdog) {
  node_.program("timeout", "");
  nhc("20");
  EXPECT_LE(seconds_given(), 14);
  EXPECT_THAT(nhc("5").output, HasSubstr("log: gpuqual: inconclusive: too little"));
}

}  // namespace
}  // namespace gpuqual::test
