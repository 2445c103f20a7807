// Where drivers, libraries and SKUs differ in what they show.
#include <gmock/gmock.h>

#include "core/node/error_counters.hpp"
#include "monitor/sources/amd/sensor_files.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/live_node.hpp"

namespace gpuqual::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(SensorFiles, GiveTheStarredClockAndNothingForAnOddText) {
  const FakeDevice device;
  const SensorFiles files(device.path(""));
  EXPECT_EQ(files.clock_mhz("pp_dpm_sclk"), 800);
  device.write("pp_dpm_sclk", "S: 133Mhz *\n0: 500Mhz\n1: 2100Mhz\n");
  EXPECT_EQ(files.clock_mhz("pp_dpm_sclk"), 133);
  for (const char* text : {"0: 900Mhz \n1: 1100Mhz \n", "unavailable\n", "65535\n"}) {
    device.write("pp_dpm_sclk", text);
    device.write("gpu_busy_percent", text);
    EXPECT_EQ(files.clock_mhz("pp_dpm_sclk"), std::nullopt);
    EXPECT_EQ(files.busy_percent(), std::nullopt);
  }
}

// The rocm-smi of ROCm 5.2 does not start here; later ones do.
TEST(Mi300, HasAllItsSensorsWhicheverLibraryIsInstalled) {
  const FinishedRun run({"--virtual", "mi300x", "--filter", "Telemetry.Answers"});
  EXPECT_THAT(run.report.findings(), IsEmpty());
  const std::string events = run.folder.read("events.jsonl");
  for (const char* reading :
       {R"("sclk_mhz":1[345][0-9]\.)", R"("mclk_mhz":900)", R"("power_w":150)",
        R"("busy_percent":0)", "thermal_margin_c", "sleep_state"}) {
    EXPECT_THAT(events, testing::ContainsRegex(reading));
  }
}

TEST(Mi300, ErrorsAreFoundInTheFilesOfRecentDrivers) {
  const LiveNode node({"2xmi300x", "--driver", "version=7.2.0", "--inject", "xgmi-down:gpu=1"});
  const FinishedRun run({"--filter", "Ras.NoUncorrectableErrors"}, node.environment());
  EXPECT_THAT(run.report.findings(), ElementsAre("ras-uncorrectable@" + run.report.pci_of(1)));

  const FakeDevice device;
  device.write("ras/aca_umc", "ue: 1\nce: 2\nde: 3\n");
  device.write("ras/event_state", "current seqno: 0\n");
  EXPECT_EQ(read_amdgpu_counters(device.gpu, device.root.path()),
            (ErrorCounts{{"umc.uncorrectable", 1}, {"umc.correctable", 2}, {"umc.deferred", 3}}));
}

TEST(Mi300a, IsNotBlamedForLeavingItsMemoryToTheHost) {
  const FinishedRun run({"--virtual", "mi300a", "--level", "health"});
  EXPECT_EQ(run.report.json["amdgpu_parameters"]["bad_page_threshold"], "0");
  EXPECT_THAT(run.report.findings(), IsEmpty());
  EXPECT_THAT(run.report.result("Ras.NoUncorrectableErrors", 0, nullptr)["notes"].dump(),
              HasSubstr("errors of its memory"));
}

TEST(EccCounters, ThoseOfOtherBlocksDoNotSpeakForTheMemory) {
  const FinishedRun run(
      {"--virtual", "mi210", "--driver", "ras_mask=254", "--filter", "Ras.NoUncorrectableErrors"});
  EXPECT_THAT(run.report.findings(), Contains("ras-unknown@" + run.report.pci_of(0)));
}

TEST(VirtualFunction, HasNoReplaysOfItsOwn) {
  FakeDevice device;
  device.write("pcie_replay_count", "9\n");
  device.gpu.virtual_function = true;
  EXPECT_THAT(read_amdgpu_counters(device.gpu, device.root.path()), IsEmpty());
}

TEST(VirtualFunction, AReadOnlyControlIsRefusedAndNeedsNoRoot) {
  const FakeDevice device;
  std::filesystem::permissions(device.path(FakeDevice::kCap), std::filesystem::perms::owner_read);
  EXPECT_THROW(ControlFiles(device.path(""), true).apply({.cap_watts = 200}), SettingRefused);
  EXPECT_EQ(device.read(FakeDevice::kCap), "300000000\n");
}

TEST(Mi250x, IsNotBlamedForReachingTheHostOverXgmi) {
  const FinishedRun run({"--virtual", "4xmi250x", "--level", "health"});
  EXPECT_THAT(run.report.findings(), IsEmpty());
  EXPECT_EQ(run.report.json["gpus"][0]["xgmi_gbs"]["host"], 50);
  EXPECT_THAT(run.report.result("Ras.NoUncorrectableErrors", 0, nullptr)["notes"].dump(),
              HasSubstr("errors of its memory"));
}

TEST(Migration, IsNotJudgedWhereTheDriverKeepsPagesOnTheHost) {
  const auto direct_run = [](const std::string& gpus) {
    return gpuqual({"virtual", "2xmi210", "--inject", "xgmi-down", "--", built("gpuqual-suites"),
                    "--gtest_filter=Migration.Bandwidth", "--budget=small", "--gpus=" + gpus})
        .output;
  };
  EXPECT_THAT(direct_run("0,1"), HasSubstr("no page leaves the host"));
  EXPECT_THAT(direct_run("0"),
              testing::AllOf(HasSubstr("resident bandwidth"), testing::Not(HasSubstr("WARNING"))));
}

TEST(ClockTable, ALineThatIsNoLevelDoesNotEndTheMonitor) {
  for (const std::string text : {R"(S: 133Mhz *\n0: 500Mhz\n1: 1700Mhz\n)", R"(unavailable\n)"}) {
    const LiveNode node({"mi210"});
    node.shell(R"(table=$GPUQUAL_STATE_DIR/..$(realpath $gpu)/pp_dpm_sclk; rm $table; printf ')" +
               text + "' >$table");
    const FinishedRun run({"--filter", "Telemetry.Answers"}, node.environment());
    EXPECT_THAT(run.report.findings(), IsEmpty()) << text;
    EXPECT_THAT(run.folder.read("events.jsonl"),
                HasSubstr(text.starts_with('S') ? R"("sclk_mhz":133)" : R"("sclk_mhz":800)"));
  }
}

// AMD advises this setting for the MI300X, whose driver lifts the limit even as it refuses `low`.
TEST(ClockLimit, OfDeterminismComesBackAfterARefusedLevel) {
  const LiveNode node({"mi300x"});
  node.shell(R"(cd $gpu; echo perf_determinism >power_dpm_force_performance_level
                echo s 1 1900 >pp_od_clk_voltage; echo c >pp_od_clk_voltage)");
  const std::string limit = "sed -n 3p $gpu/pp_od_clk_voltage";
  node.shell("! echo low >$gpu/power_dpm_force_performance_level");
  EXPECT_THAT(node.shell(limit), HasSubstr("2100Mhz"));

  node.shell(R"(cd $GPUQUAL_STATE_DIR; echo '{"version": 1, "boot_id": "", "pci": "0000:03:00.0",
      "stepless": true, "original": {"level": "perf_determinism", "clock_limit_mhz": 1900}}' \
      >0000:03:00.0.json)");
  node.shell("'" GPUQUAL_BINARY_DIR "/bin/gpuqual' restore");
  EXPECT_THAT(node.shell(limit), HasSubstr("1900Mhz"));
}

TEST(ClockLimit, IsReadFromTheRangeWhereTheTableShowsTheHardwares) {
  const FakeDevice device;
  device.write(FakeDevice::kLevel, "perf_determinism\n");
  device.write("pp_od_clk_voltage", "OD_SCLK:\n0: 500Mhz\n1: 1400Mhz\nOD_MCLK:\n0: 400Mhz\n");
  EXPECT_EQ(ControlFiles(device.path(""), true).read().settings.clock_limit_mhz, 1400);

  const FinishedRun run({"--virtual", "mi210", "--driver", "version=7.2.0", "--xnack", "off",
                         "--filter", "PowerControl.EngineClock", "--allow-power-control"});
  EXPECT_EQ(run.report.result("PowerControl.EngineClock", 0, "off")["status"], "pass");
}

}  // namespace
}  // namespace gpuqual::test
