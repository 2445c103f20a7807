// The values in telemetry.csv, gpuqual.prom and ocp.jsonl, and what a run did not cover.
#include "tests/reports/stories.hpp"

namespace gpuqual::test {
namespace {

const Case kDot{"Bandwidth.Dot", 0, Xnack::kOn};

Result measuring(const Case& which, Status status, const Measurement& figure) {
  return {which, status, status == Status::kPass ? "" : "too slow", 1, 0, {}, {figure}};
}

TEST(TelemetryCsv, HasEverySensorAndLeavesAMissingOneEmpty) {
  Story story(2);
  story.at(0.5, Sample{0, 0, {{"power_w", 0}}, SleepState::kDeepSleep})
      .at(1, CheckStarted{kDot})
      .at(1.25, Sample{0, 0, {{"power_w", 301.5}, {"thermal_margin_c", -2}}})
      .at(1.5, Sample{1, 0, {}, SleepState::kRuntimeSuspend})
      .at(2, Result{kDot})
      .at(3, CheckStarted{{"=Peer,\"x\""}})
      .at(86400, Sample{0, 0, {{"power_w", 1}}});
  EXPECT_EQ(story.written("csv"),
            "seconds,utc,gpu,pci,check,xnack,sleep_state,power_w,thermal_margin_c\r\n"
            "0.500,2026-01-01T00:00:00.500Z,0,0000:03:00.0,,,deep-sleep,0,\r\n"
            "1.250,2026-01-01T00:00:01.250Z,0,0000:03:00.0,Bandwidth.Dot,on,,301.5,-2\r\n"
            "1.500,2026-01-01T00:00:01.500Z,1,0000:04:00.0,,,runtime-suspend,,\r\n"
            "86400.000,2026-01-02T00:00:00.000Z,0,0000:03:00.0,\"'=Peer,\"\"x\"\"\",,,1,\r\n");
}

TEST(PrometheusFile, GivesASoaksWorstRoundOnceInBaseUnits) {
  const Case latency{"Latency.Memory", 0};
  Measurement slow{"latency", 700, "ns"};
  slow.ceiling = 800;
  Measurement fast = slow;
  fast.value = 500;
  Story story(1, {.level = Level::kSoak});
  story.check(0, measuring(kDot, Status::kPass, {"bandwidth", 1300, "GB/s", 1200}))
      .check(1, measuring(kDot, Status::kFail, {"bandwidth", 402.1, "GB/s", 1200}))
      .check(2, measuring(kDot, Status::kPass, {"bandwidth", 1310, "GB/s", 1200}))
      .check(3, measuring(latency, Status::kPass, fast))
      .check(4, measuring(latency, Status::kPass, slow))
      .check(5, measuring({"Screen.Alu"}, Status::kPass, {"a\"b\\c\nd", 104, "CUs"}))
      .at(6, Sample{0, 0, {{"sclk_mhz", 1700}}})
      .at(7, Sample{0, 0, {{"sclk_mhz", 800}}})
      .finish(8);
  const auto series = read_prometheus(story.written("prometheus"));
  const auto value = [&](const std::string& start) {
    return series.at("gpuqual_" + start + R"(level="soak",rehearsal="false"})");
  };
  const std::string dot = R"({check="Bandwidth.Dot",gpu="0",xnack="on",)";
  EXPECT_EQ(value("measurement_bytes_per_second" + dot + R"(name="bandwidth",)"), 402.1e9);
  EXPECT_EQ(value("measurement_floor_bytes_per_second" + dot + R"(name="bandwidth",)"), 1200e9);
  EXPECT_EQ(value("check_status" + dot + R"(status="fail",)"), 1);
  EXPECT_THROW(value("check_status" + dot + R"(status="pass",)"), std::out_of_range);
  EXPECT_EQ(value(R"(measurement_seconds{check="Latency.Memory",gpu="0",xnack="",name="latency",)"),
            700e-9);
  EXPECT_EQ(
      value(R"(measurement{check="Screen.Alu",gpu="",xnack="",name="a\"b\\c\nd",unit="CUs",)"),
      104);
  EXPECT_EQ(value(R"(sensor_max_hertz{gpu="0",sensor="sclk",)"), 1.7e9);
  EXPECT_EQ(value(R"(sensor_min_hertz{gpu="0",sensor="sclk",)"), 8e8);
  EXPECT_EQ(value(R"(results{status="pass",)"), 5);
  EXPECT_EQ(value(R"(verdict{verdict="pass",)"), 0);
  EXPECT_EQ(value("run_start_time_seconds{"), 1767225600);
}

std::string ocp_ending(const Story& story) {
  const Json end = ocp_artifacts(read_ocp(story.written("ocp")), "testRunEnd").at(0);
  return end["status"].get<std::string>() + " " + end["result"].get<std::string>();
}

TEST(OcpOutput, EndsInOnlyTheWaysThatTheSpecificationAllows) {
  const auto ending = [](Status status) {
    return ocp_ending(Story(1).check(0, {kDot, status}).finish(1));
  };
  EXPECT_EQ(ending(Status::kPass), "COMPLETE PASS");
  EXPECT_EQ(ending(Status::kWarn), "COMPLETE PASS");
  EXPECT_EQ(ending(Status::kHang), "COMPLETE FAIL");
  EXPECT_EQ(ending(Status::kBlocked), "ERROR NOT_APPLICABLE");
  EXPECT_EQ(ending(Status::kSkip), "SKIP NOT_APPLICABLE");
  EXPECT_EQ(ocp_ending(Story(1).check(0, {kDot})), "ERROR NOT_APPLICABLE");
}

TEST(OcpOutput, HasLimitsAsValidatorsAndALaterVerdictAsTheDiagnosis) {
  Story story(2);
  story.check(60, measuring(kDot, Status::kPass, {"bandwidth", 1250, "GB/s", 1200, "published"}))
      .at(62, Overturned{kDot, Status::kFail, "behind"})
      .at(62, Finding{"ras-uncorrectable", Severity::kFail, pci_of_gpu(1), "rose", "Drain."})
      .finish(63);
  const std::vector<Json> lines = read_ocp(story.written("ocp"));
  EXPECT_EQ(lines.at(2)["timestamp"], "2026-01-01T00:01:00.000Z");
  EXPECT_EQ(dump(ocp_artifacts(lines, "measurement").at(0)["validators"]),
            R"([{"name":"published","type":"GREATER_THAN_OR_EQUAL","value":1200.0}])");
  std::vector<std::string> diagnoses;
  for (const Json& found : ocp_artifacts(lines, "diagnosis")) {
    diagnoses.push_back(join({found["verdict"], found["type"], found["hardwareInfoId"]}, " "));
  }
  EXPECT_THAT(diagnoses,
              ElementsAre("Bandwidth.Dot-fail FAIL gpu0", "ras-uncorrectable FAIL gpu1"));
}

TEST(OcpOutput, ThinsASeriesToRealSamplesWithItsPeakAndItsDip) {
  Story story(1);
  for (int i = 0; i < 5000; ++i) {
    const double watts = i == 1234 ? 560 : i == 1235 ? 7 : 300;
    story.at(i, Sample{0, 0, {{"power_w", watts}}});
  }
  const std::vector<Json> lines = read_ocp(story.written("ocp"));
  const std::vector<Json> elements = ocp_artifacts(lines, "measurementSeriesElement");
  EXPECT_EQ(ocp_artifacts(lines, "measurementSeriesEnd").at(0)["totalCount"], elements.size());
  EXPECT_EQ(elements.size(), 501);
  std::vector<std::string> odd;
  for (const Json& element : elements) {
    if (element["value"] != 300) odd.push_back(dump(element["value"]) + dump(element["timestamp"]));
  }
  EXPECT_THAT(odd,
              ElementsAre("560.0\"2026-01-01T00:20:34.000Z\"", "7.0\"2026-01-01T00:20:35.000Z\""));
}

TEST(Summary, SaysWhatWasNotCovered) {
  Story story(5, {.filter = "A"});
  Result partly{{"A.Rate", 0, Xnack::kOff}};
  partly.notes["seen"] = "not judged by its words";
  partly.leave_out("rate", "not judged: no limit is known");
  partly.leave_out("memory", "not judged: errors of its memory");
  story.check(0, partly).check(1, {{"A.Busy", 0, Xnack::kOff}, Status::kBlocked, "out of memory"});
  for (const int gpu : {0, 1, 3}) {
    story.check(2, {{"A.Cap", gpu, Xnack::kOff}, Status::kSkip, "it is opt-in"});
  }
  EXPECT_THAT(story.finish(3).written("text"),
              HasSubstr("Not covered\n"
                        "  blocked A.Busy (GPU 0, XNACK off): out of memory\n"
                        "  skip A.Cap (GPUs 0-1, 3, XNACK off): it is opt-in\n"
                        "  A.Rate (GPU 0, XNACK off): in part not judged: errors of its memory\n"
                        "  A.Rate (GPU 0, XNACK off): in part not judged: no limit is known\n"
                        "  GPU 0: no sleep state was read during the checks\n"
                        "  level quick leaves out the checks of level standard\n"
                        "  the checks that --filter did not select\n"
                        "  no check was planned with XNACK on\n"
                        "  GPUs 2, 4: no check of its own was planned\n"));
}

TEST(Summary, NamesTheDeepestSleepMetUnlessThatIsAllThereIs) {
  const auto summary = [](SleepState state) {
    Story story(1, {.level = Level::kStandard});
    story.check(0, {kDot}).check(0, {{kDot.check, 0, Xnack::kOff}}).at(1, Sample{0, 0, {}, state});
    return story.finish(2).written("text");
  };
  EXPECT_THAT(summary(SleepState::kLowClock), HasSubstr("deeper than 'low-clock'"));
  EXPECT_THAT(summary(SleepState::kRuntimeSuspend), Not(HasSubstr("Not covered")));
}

}  // namespace
}  // namespace gpuqual::test
