// Which new kernel log lines count against a run.
#include "runner/supervisor/kernel_log.hpp"

#include <gmock/gmock.h>

#include "tests/support/sample_run.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

class KernelLogWatch : public testing::Test {
 protected:
  KernelLogWatch() { log(kPci, "GPU reset begin!"); }

  void log(const std::string& pci, const std::string& text) {
    folder_.write("kmsg", "3,1,1,-;amdgpu " + pci + ": amdgpu: " + text + "\n", std::ios::app);
  }
  KernelLog open(const std::string& file = "kmsg") {
    return {node_, {node_.gpus[0]}, recorder_, folder_ / file};
  }
  const std::vector<Finding>& findings() const { return recorder_.run().findings; }

  static constexpr const char* kPageFault =
      "[gfxhub0] no-retry page fault (src_id:0 ring:0 vmid:8 pasid:32769)";
  Scratch folder_;
  std::ostringstream console_;
  Recorder recorder_{folder_.path(), Console(console_, std::nullopt)};
  Inventory node_{{Gpu{.pci = kPci}, Gpu{.index = 1, .pci = "0000:23:00.0"}},
                  {AbsentGpu{2, "0000:43:00.0", true}}};
};

TEST_F(KernelLogWatch, CountsNewErrorsOfTestedGpusOnly) {
  KernelLog watch = open();
  log("0000:23:00.0", kPageFault);
  log("0000:43:00.0", kPageFault);
  watch.advance();
  EXPECT_THAT(findings(), testing::IsEmpty());

  log(kPci, "a wording that no one has seen");
  watch.advance();
  EXPECT_EQ(watch.worst_since(0, kPci)->kind, "driver-error");
  EXPECT_FALSE(watch.worst_since(recorder_.now(), kPci));
  EXPECT_EQ(watch.lines_since(0)->size(), 3);
}

TEST_F(KernelLogWatch, CorrectedErrorsDoNotHideAFatalOneOfTheirKind) {
  KernelLog watch = open();
  for (const std::string severity : {"Corrected", "Uncorrected (Fatal)", "Corrected"}) {
    log(kPci, "PCIe Bus Error: severity=" + severity + ", type=Transaction Layer, (Receiver ID)");
    watch.advance();
  }
  EXPECT_THAT(findings(),
              testing::ElementsAre(testing::Field(&Finding::severity, Severity::kWarn),
                                   testing::Field(&Finding::severity, Severity::kFail)));
  EXPECT_EQ(watch.worst_since(0, kPci)->severity, Severity::kFail);
}

TEST_F(KernelLogWatch, AnExcuseCoversItsKindsAndNoOthers) {
  KernelLog watch = open();
  const auto suppression = watch.suppress(kPci, {"page-fault"});
  log(kPci, kPageFault);
  log(kPci, "GPU reset begin!");
  watch.advance();
  ASSERT_EQ(findings().size(), 1);
  EXPECT_EQ(findings()[0].kind, "gpu-reset");
}

TEST_F(KernelLogWatch, ALaterPartitionGetsItsDevicesLinesThoughTheFirstIsHidden) {
  node_ = {{Gpu{.index = 3, .pci = "0000:03:00.3", .partition = 3}}, {AbsentGpu{0, kPci, true}}};
  KernelLog watch = open();
  log(kPci, "GPU reset begin!");
  watch.advance();
  EXPECT_THAT(findings(), testing::ElementsAre(testing::Field(&Finding::kind, "gpu-reset")));
}

TEST_F(KernelLogWatch, AnUnreadableLogIsReportedAsUnread) {
  const KernelLog watch = open("absent");
  EXPECT_EQ(findings().at(0).kind, "log-unread");
  EXPECT_FALSE(watch.lines_since(0));
}

}  // namespace
}  // namespace gpuqual::test
