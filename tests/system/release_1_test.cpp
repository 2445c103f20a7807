// What release 1 wrote still opens whole, and what its manual named still works.
#include <gmock/gmock.h>

#include "core/model/finding.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/slurm_stand_ins.hpp"

namespace gpuqual::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const std::filesystem::path kRelease1 = GPUQUAL_SOURCE_DIR "/tests/system/release-1";

Json stored_json(const std::string& name) { return Json::parse(std::ifstream(kRelease1 / name)); }

// Later releases may add keys, and nothing else.
void expect_contained(const Json& old, const Json& now, const std::string& path) {
  if (old.is_object()) {
    for (const auto& [key, value] : old.items()) {
      ASSERT_TRUE(now.contains(key)) << path << " has lost " << key;
      expect_contained(value, now.at(key), std::string(path).append(".").append(key));
    }
  } else if (old.is_array()) {
    ASSERT_EQ(now.size(), old.size()) << path;
    for (size_t i = 0; i < old.size(); ++i) expect_contained(old[i], now[i], path + "[]");
  } else {
    EXPECT_EQ(now, old) << path;
  }
}

Report report_of_release_1(const std::string& run) {
  return Report(gpuqual({"report", kRelease1 / run, "--format", "json"}).output);
}

TEST(Release1, RunsGiveTheReportsThatTheyGaveThen) {
  for (const std::string run : {"passing", "failing", "interrupted"}) {
    expect_contained(stored_json(run + "/report.json"), report_of_release_1(run).json, run);
  }
}

TEST(Release1, RunsOpenInEveryFormatWithTheirExitCodes) {
  for (const char* format : {"text", "json", "junit", "html", "prometheus", "ocp", "csv"}) {
    for (const auto& [run, code] : {std::pair{"passing", 0}, {"failing", 1}}) {
      const Outcome outcome = gpuqual({"report", kRelease1 / run, "--format", format});
      EXPECT_EQ(outcome.code, code) << run << " as " << format;
      EXPECT_THAT(outcome.output, HasSubstr("REHEARSAL")) << run << " as " << format;
    }
  }
}

TEST(Release1, FindingsKeepTheCommandsThatRepeatThem) {
  const std::string text = gpuqual({"report", kRelease1 / "failing", "--format", "text"}).output;
  EXPECT_THAT(text, HasSubstr("Repeat: gpuqual run --filter Bandwidth.Triad --gpus 2 --xnack off"));
  EXPECT_THAT(text, HasSubstr("Repeat: gpuqual run --filter Compute.FmaFp32 --xnack off"));
  EXPECT_THAT(text, HasSubstr("Repeat: gpuqual run --filter Peer.Kernel --xnack off"));
}

TEST(Release1, RunsCanBeComparedAndMakeTheSameBaseline) {
  const Outcome compared = gpuqual({"compare", kRelease1 / "passing", kRelease1 / "failing"});
  EXPECT_EQ(compared.code, 1);
  EXPECT_THAT(compared.output, HasSubstr("Compute.FmaFp32, XNACK off: fail"));

  const Scratch folder;
  ASSERT_EQ(gpuqual({"baseline", kRelease1 / "passing", "--out", folder / "new.toml"}).code, 0);
  EXPECT_EQ(folder.read("new.toml"), folder.read(kRelease1 / "site/baseline-of-passing.toml"));
}

const Words kTriadOnMi210 = {"--virtual", "mi210", "--xnack", "off", "--filter", "Bandwidth.Triad"};

TEST(Release1, BaselineStillFailsASlowerGpu) {
  Words arguments = kTriadOnMi210;
  arguments.insert(arguments.end(), {"--baseline", kRelease1 / "site/baseline-of-passing.toml"});
  EXPECT_EQ(FinishedRun(arguments).outcome.code, 0);
  arguments.insert(arguments.end(), {"--inject", "slow-hbm:factor=0.85"});
  const FinishedRun slow(arguments);
  EXPECT_EQ(slow.outcome.code, 1);
  EXPECT_THAT(slow.outcome.output, HasSubstr("site baseline"));
}

TEST(Release1, ConfigurationsApplyHoweverTheyWereSaved) {
  for (const auto& [form, source] : {std::pair{"notepad-utf8", "Müller"},
                                     {"powershell-utf16", "Müller"},
                                     {"capitals", "Müller"},
                                     {"jenkins-log", "Müller"},
                                     {"windows-1252", "Miller"}}) {
    const std::string path = (kRelease1 / "saved-configs" / form).string() + ".toml";
    Words arguments = kTriadOnMi210;
    arguments.insert(arguments.end(), {"--config", path});
    const Json figure = FinishedRun(arguments).report.json["results"][0]["measurements"][0];
    EXPECT_EQ(figure["floor"], 5000) << form;
    EXPECT_EQ(figure["floor_source"], "site configuration " + path + ":2, " + source);
  }
}

TEST(Release1, PowerRecordIsRestored) {
  const FakeDevice device;
  const Json record = stored_json("power-record.json");
  device.boot(record["boot_id"]);
  device.write(FakeDevice::kLevel, "low\n");
  device.write(FakeDevice::kCap, "180000000\n");
  device.root.write("state/0000:03:00.0.json", device.root.read(kRelease1 / "power-record.json"));
  permissions(device.paths.state, std::filesystem::perms::owner_all);
  permissions(device.paths.state / "0000:03:00.0.json", std::filesystem::perms::owner_read);

  EXPECT_EQ(recover_package(FakeDevice::kPci, device.paths).outcome, Recovered::kRestored);
  EXPECT_EQ(device.read(FakeDevice::kLevel), "auto\n");
  EXPECT_EQ(device.read(FakeDevice::kCap), "300000000\n");
}

TEST(Release1, HooksTakeEverySetting) {
  const StandIns node;
  node.program("gpuqual", "echo 'PASS: 7 checks passed (n1, level health, 0.1 s)'");
  node.write("hooks.conf", node.read(kRelease1 / "hooks.conf") + "path = " + node.search_path() +
                               "\nreports = " + node / "reports" + '\n');
  const Outcome outcome = execute({GPUQUAL_SOURCE_DIR "/ci/kubernetes/npd-plugin"},
                                  {{"GPUQUAL_HOOKS_CONF", node / "hooks.conf"}});
  EXPECT_EQ(outcome.code, 0) << outcome.output;
  EXPECT_THAT(node.calls("gpuqual"), testing::ElementsAre(HasSubstr("--expect 4xmi250")));
}

TEST(Release1, CommandsKeepTheirOptions) {
  const Json interface = stored_json("interface.json");
  for (const auto& [command, options] : interface["commands"].items()) {
    const Outcome help = gpuqual({command, "--help"});
    EXPECT_EQ(help.code, 0) << command;
    for (const std::string option : options) {
      EXPECT_THAT(help.output, ContainsRegex("\n {2,10}(-h, *)?" + option + "[ \n]")) << command;
    }
  }
  const std::string help = execute({built("gpuqual-suites"), "--help"}).output;
  for (const std::string flag : interface["suites_flags"]) EXPECT_THAT(help, HasSubstr(flag));
}

TEST(Release1, ChecksKindsAndScriptsKeepTheirNames) {
  const Json interface = stored_json("interface.json");
  const Json listed = Json::parse(gpuqual({"list", "--json"}).output);
  Words checks;
  for (const Json& check : listed["checks"]) checks.push_back(check["name"]);
  EXPECT_THAT(checks, testing::IsSupersetOf(interface["checks"].get<Words>()));

  for (const auto& [name, severity] : interface["kinds"].items()) {
    ASSERT_NE(find_kind(name), nullptr) << name;
    EXPECT_EQ(Json(find_kind(name)->severity), severity) << name;
  }
  for (const std::string path : interface["scripts"]) {
    EXPECT_TRUE(std::filesystem::exists(GPUQUAL_SOURCE_DIR "/" + path)) << path;
  }
}

}  // namespace
}  // namespace gpuqual::test
