// rocm-smi, amd-smi and sysfs as sources of readings. One that this machine lacks is skipped.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;

// Whether it is built in and installed. The library may still refuse to start on some nodes.
bool has_source(const std::string& source) {
  const std::string said = gpuqual({"info", "--virtual", "mi210", "--sensors", source}).output;
  return said.find("was built without") == std::string::npos &&
         said.find("is not installed") == std::string::npos;
}

class SensorSourceTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!has_source(GetParam())) GTEST_SKIP() << GetParam() << " is not here";
  }
};

using Library = SensorSourceTest;
using AnySource = SensorSourceTest;

Outcome read_alone(const LiveNode& node, const std::string& source) {
  return execute({GPUQUAL_BINARY_DIR "/tests/bin/source-readings", source}, node.environment());
}

// A library may print lines of its own.
Json readings_in(const Outcome& outcome) { return Json::parse(split(outcome.output, "\n").back()); }

TEST_P(Library, GivesTheReadingsThatSysfsGives) {
  const std::string library = GetParam();
  for (const std::string sku : {"2xmi100", "mi250", "2xmi300x"}) {
    // Each GPU has a clock of its own, which also keeps that of an idle MI300 from wandering.
    const LiveNode node(
        {sku, "--inject", "stuck-clock:gpu=0,mhz=731", "--inject", "stuck-clock:gpu=1,mhz=1029"});
    const Outcome outcome = read_alone(node, library);
    // That of ROCm 5.2 does not know this GPU.
    if (sku == "2xmi300x" && library == "rocm-smi" && outcome.code == 2) continue;
    ASSERT_EQ(outcome.code, 0) << outcome.output;
    Json found = readings_in(outcome);
    Json expected = readings_in(read_alone(node, "sysfs"));
    EXPECT_EQ(expected[1]["level"], 1029);
    // rocm-smi has another call for an MI300's power, which sysfs gives in its place.
    for (size_t gpu = 0; sku == "2xmi300x" && library == "rocm-smi" && gpu < 2; ++gpu) {
      if (found[gpu]["power"].is_null()) expected[gpu]["power"] = nullptr;
    }
    EXPECT_EQ(found, expected) << sku;
  }
}

TEST_P(AnySource, IsNamedInTheReportAndPowerSettingsComeBack) {
  const LiveNode node({"mi210"});
  node.shell("echo 210000000 | tee $gpu/hwmon/*/power1_cap");
  const std::string original = node.settings();
  const FinishedRun run({"--sensors", GetParam(), "--filter", "PowerControl.Level",
                         "--allow-power-control", "--xnack", "off"},
                        node.environment());
  EXPECT_EQ(run.report.json["versions"]["sensors"], GetParam());
  EXPECT_EQ(run.report.result("PowerControl.Level", 0, "off")["status"], "pass");
  EXPECT_EQ(node.settings(), original);
}

std::string name_of_source(const testing::TestParamInfo<const char*>& source) {
  std::string name = source.param;
  std::erase(name, '-');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Sources, Library, testing::Values("rocm-smi", "amd-smi"), name_of_source);
INSTANTIATE_TEST_SUITE_P(Sources, AnySource, testing::Values("rocm-smi", "amd-smi", "sysfs"),
                         name_of_source);

TEST(ChosenSource, ThatCannotServeIsAnErrorWhereAutoFallsBack) {
  const Words guest = {"--virtual", "mi210", "--inject", "virtual-function", "--level", "health"};
  EXPECT_EQ(FinishedRun(guest).report.json["versions"]["sensors"], "sysfs");
  for (const std::string source : {"rocm-smi", "amd-smi"}) {
    Words words = {"run", "--sensors", source};
    words.insert(words.end(), guest.begin(), guest.end());
    const Outcome outcome = gpuqual(words);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.output, HasSubstr("--sensors " + source + ": "));
  }
}

TEST(ChosenSource, DoesNotHideANodeWithoutGpus) {
  const FinishedRun run({"--virtual", "mi210", "--inject", "no-driver", "--sensors", "amd-smi"});
  EXPECT_THAT(run.report.findings(), testing::Contains("no-gpu"));
}

TEST(Guest, IsNotPassedOnAListOfRetiredPagesThatItCannotSee) {
  const FinishedRun run(
      {"--virtual", "mi210", "--inject", "virtual-function", "--filter", "Ras.RetiredPages"});
  EXPECT_EQ(run.report.result("Ras.RetiredPages", 0, nullptr)["status"], "skip");
}

}  // namespace
}  // namespace gpuqual::test
