// Which lines give which findings, and for which GPU.
#include "diagnosis/log_scanner.hpp"

#include <gmock/gmock.h>

#include <set>

#include "diagnosis/line_matcher.hpp"
#include "tests/diagnosis/support.hpp"

namespace gpuqual::diagnosis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const LogScannerOptions kTwoGpus = {.gpus = {"0000:03:00.0", "0000:83:00.0"}};
const LogScannerOptions kLive = {.gpus = kTwoGpus.gpus, .report_unknown_errors = true};

std::vector<Finding> scan(std::string_view lines, const LogScannerOptions& options = {}) {
  LogScanner scanner(options);
  scanner.feed(lines);
  return scanner.findings();
}

TEST(Wordings, EachGivesItsKinds) {
  for (const auto& row : read_table(kTestData + "wordings.tsv")) {
    std::vector<std::string> kinds;
    for (const Finding& finding : scan(row.at(1), {.gpus = kTwoGpus.gpus, .is_pasted = true})) {
      kinds.push_back(finding.kind);
      EXPECT_NE(finding.pci, "0000:83:00.0") << row[1];
    }
    if (kinds.empty()) kinds = {"none"};
    EXPECT_THAT(kinds, testing::UnorderedElementsAreArray(split(row[0], ","))) << row[1];
  }
}

TEST(Wordings, EveryPatternHasOne) {
  std::set<const LogPattern*> used;
  LineMatcher matcher;
  for (const auto& row : read_table(kTestData + "wordings.tsv")) {
    matcher.match(split_line(row.at(1)));
    used.insert(matcher.patterns().begin(), matcher.patterns().end());
  }
  for (const LogPattern& pattern : log_patterns()) {
    EXPECT_TRUE(used.contains(&pattern)) << "no line of wordings.tsv needs " << pattern.regex;
  }
}

TEST(LogScanner, MergesByKindAndGpuInOrderOfAppearance) {
  const auto findings = scan(
      "[1.0] amdgpu 0000:83:00.0: ring sdma0 timeout, signaled seq=1, emitted seq=2\n"
      "[2.0] amdgpu 0000:03:00.0: ring sdma0 timeout, signaled seq=1, emitted seq=2\n"
      "[3.0] amdgpu 0000:83:00.0: ring sdma1 timeout, signaled seq=5, emitted seq=6\n");
  ASSERT_THAT(labels(findings),
              ElementsAre("ring-timeout@0000:83:00.0", "ring-timeout@0000:03:00.0"));
  EXPECT_EQ(findings[0].message,
            "[1.0] amdgpu 0000:83:00.0: ring sdma0 timeout, signaled seq=1, emitted seq=2 "
            "(2 such lines)");
}

TEST(LogScanner, AnswersBetweenLines) {
  LogScanner scanner(kTwoGpus);
  scanner.feed("amdgpu: qcm fence wait loop timeout expired");
  EXPECT_THAT(labels(scanner.findings()), ElementsAre("queue-preemption"));
  scanner.feed("amdgpu 0000:83:00.0: amdgpu: GPU reset begin!");
  const auto findings = scanner.findings();
  ASSERT_THAT(labels(findings),
              ElementsAre("queue-preemption@0000:83:00.0", "gpu-reset@0000:83:00.0"));
  EXPECT_THAT(findings[0].message, testing::EndsWith("(GPU inferred)"));
}

TEST(LogScanner, BlamesNoGpuForALineFarFromAnyIncident) {
  std::string quiet;
  for (int i = 0; i < 9; ++i) quiet += "nfs: server fs01 OK\n";
  const std::string reset = "amdgpu 0000:83:00.0: amdgpu: GPU reset begin!\n";
  const std::string stuck = "amdgpu: qcm fence wait loop timeout expired\n";
  EXPECT_THAT(labels(scan(reset + quiet + stuck + quiet + reset, kTwoGpus)),
              ElementsAre("gpu-reset@0000:83:00.0", "queue-preemption"));
}

TEST(LogScanner, TheResetAfterALineOutweighsTheOneBefore) {
  EXPECT_THAT(
      labels(scan("amdgpu 0000:03:00.0: GPU reset(1) succeeded!\n"
                  "[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, signaled seq=1\n"
                  "amdgpu 0000:83:00.0: GPU reset begin!\n")),
      ElementsAre("gpu-reset@0000:03:00.0", "ring-timeout@0000:83:00.0", "gpu-reset@0000:83:00.0"));
}

TEST(LogScanner, LearnsLaterThatADeviceIsAGpu) {
  const std::string fault = "AMD-Vi: Event logged [IO_PAGE_FAULT device=c1:00.0 domain=0x0003]\n";
  EXPECT_THAT(scan(fault), IsEmpty());
  EXPECT_THAT(labels(scan(fault + "pci 0000:c1:00.0: [1002:74a1] type 00 class 0x120000")),
              ElementsAre("iommu-fault@0000:c1:00.0"));
}

TEST(LogScanner, PutsABridgesErrorOnTheGpuBehindIt) {
  const std::string buses =
      "pci 0000:00:01.1: PCI bridge to [bus 01-03]\npci 0000:00:02.1: PCI bridge to [bus 04]\n";
  const std::string error = ": PCIe Bus Error: severity=Corrected, type=Data Link Layer\n";
  EXPECT_THAT(labels(scan(buses + "pcieport 0000:00:01.1" + error, kTwoGpus)),
              ElementsAre("pcie-aer@0000:03:00.0"));
  EXPECT_THAT(scan(buses + "pcieport 0000:00:02.1" + error, kTwoGpus), IsEmpty());
}

TEST(LogScanner, NeverNamesABridgeOfTheGpusBoardAsTheGpu) {
  EXPECT_THAT(labels(scan("pcieport 0000:41:00.0:   device [1002:14a0] error status/mask=40/2000")),
              ElementsAre("pcie-aer"));
}

TEST(LogScanner, ReadsAFirmwareErrorRecordAcrossItsLines) {
  const auto record = [](const std::string& type, const std::string& ids) {
    return scan("{1}[Hardware Error]:  Error 0, type: " + type +
                "\n{1}[Hardware Error]:   section_type: PCIe error\n"
                "{1}[Hardware Error]:   device_id: 0000:43:00.0\n"
                "{1}[Hardware Error]:   vendor_id: " +
                ids);
  };
  EXPECT_THAT(record("fatal", "0x15b3, device_id: 0x101b"), IsEmpty());
  const auto fatal = record("fatal", "0x1002, device_id: 0x740f");
  ASSERT_THAT(labels(fatal), ElementsAre("pcie-aer@0000:43:00.0"));
  EXPECT_EQ(fatal[0].severity, Severity::kFail);
  EXPECT_EQ(record("corrected", "0x1002, device_id: 0x740f").at(0).severity, Severity::kWarn);
}

TEST(LogScanner, TheWorstLineSetsSeverityAndEvidence) {
  const auto findings = scan(
      "amdgpu 0000:03:00.0: PCIe Bus Error: severity=Corrected\n"
      "amdgpu 0000:03:00.0: PCIe Bus Error: severity=Uncorrected (Fatal)\n");
  EXPECT_EQ(findings.at(0).severity, Severity::kFail);
  EXPECT_THAT(findings[0].message, testing::EndsWith("(Fatal) (2 such lines)"));
}

TEST(LogScanner, OptionalFirmwareCountsOnlyIfThatGpuFailsToStart) {
  const std::string missing =
      "amdgpu 0000:03:00.0: Direct firmware load for amdgpu/aldebaran_ta.bin failed with error "
      "-2\n";
  EXPECT_THAT(labels(scan(missing + "amdgpu 0000:03:00.0: Fatal error during GPU init")),
              ElementsAre("firmware-load@0000:03:00.0", "init-failed@0000:03:00.0"));
  EXPECT_THAT(labels(scan(missing + "amdgpu 0000:83:00.0: Fatal error during GPU init")),
              ElementsAre("init-failed@0000:83:00.0"));
}

TEST(LogScanner, TakesNoTimeOfDayForAnAddress) {
  EXPECT_THAT(labels(scan("27/Jan/2024:15:11:17.357599 amdgpu 10000:e1:00.0: GPU reset begin!")),
              ElementsAre("gpu-reset@10000:e1:00.0"));
}

TEST(LogScanner, RefusesAMalformedGpuAddress) {
  EXPECT_THROW(LogScanner({.gpus = {"card0"}}), std::invalid_argument);
}

TEST(LogScanner, StillFindsAGpusTroubleAfterThousandsOfOtherDevices) {
  LogScanner scanner;
  for (int domain = 1000; domain < 6000; ++domain) {
    scanner.feed("nvme " + std::to_string(domain) + ":04:00.0: AMD-Vi: [IO_PAGE_FAULT domain=1]");
  }
  scanner.feed("amdgpu 0000:03:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x1]");
  EXPECT_THAT(labels(scanner.findings()), ElementsAre("iommu-fault@0000:03:00.0"));
}

TEST(UnknownErrors, AreReportedOnlyOnRequest) {
  const std::string record =
      "3,812,5140900,-;amdgpu 0000:83:00.0: amdgpu: KIQ enable failed\n"
      " SUBSYSTEM=pci\n DEVICE=+pci:0000:83:00.0\n";
  EXPECT_THAT(scan(record, kTwoGpus), IsEmpty());
  const auto findings = scan(record, kLive);
  ASSERT_THAT(labels(findings), ElementsAre("driver-error@0000:83:00.0"));
  EXPECT_EQ(findings[0].message, "amdgpu 0000:83:00.0: amdgpu: KIQ enable failed");
}

TEST(UnknownErrors, LeaveOutWarningsOtherDriversProgramsAndHarmlessLines) {
  EXPECT_THAT(scan("4,1,1,-;amdgpu 0000:03:00.0: amdgpu: something odd\n"
                   "3,2,1,-;nvme nvme0: controller is down\n"
                   "11,3,1,-;systemd[1]: Failed to start amdgpu-exporter.service\n"
                   "6,4,1,-;amdgpu 0000:03:00.0: amdgpu: PSP is resuming...\n"
                   "3,5,1,-;amdgpu 0000:03:00.0: amdgpu: New power limit (900) is out of range\n"
                   "3,6,1,-;amdgpu 0000:03:00.0: amdgpu: Reduce soft CTF limit to 95\n"
                   "amdgpu 0000:03:00.0: amdgpu: no priority, so no error\n",
                   kLive),
              IsEmpty());
}

TEST(UnknownErrors, LeaveOutTheDetailsOfAKnownKind) {
  LogScanner scanner(kLive);
  for (const std::string& line : split(read_file(kTestData + "logs/log-02.txt"), "\n")) {
    scanner.feed("3,1,1,-;" + line);
  }
  EXPECT_THAT(labels(scanner.findings()), ElementsAre("page-fault@0005:00:00.0"));
}

}  // namespace
}  // namespace gpuqual::diagnosis
