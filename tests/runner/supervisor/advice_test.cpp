#include "runner/supervisor/advice.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace gpuqual {
namespace {

class FittedAdvice : public testing::Test {
 protected:
  FittedAdvice() {
    run_.node = {{Gpu{.pci = pci_, .gfx = "gfx90a"}}, {{"ppfeaturemask", "0xfff7bfff"}}};
  }

  std::string advice(const FindingKind& kind, const std::string& check) const {
    Finding finding = finding_from({check, 0}, kind, pci_, "");
    fit_advice(finding, run_, "/runs/night 1", root_.path());
    return finding.advice;
  }

  const std::string pci_ = "0000:03:00.0";
  const test::Scratch root_;
  gpuqual::Run run_;
};

TEST_F(FittedAdvice, NamesTheFolderAndNoBootParameterForAPlainHang) {
  EXPECT_EQ(advice(kind::kHang, "Bandwidth.Dot"),
            "Run `gpuqual repro --from '/runs/night 1'` to find the conditions.");
}

TEST_F(FittedAdvice, GivesOnlyTheBootParametersThatWouldChangeSomething) {
  EXPECT_THAT(advice(kind::kHang, "Wake.Copy"),
              testing::HasSubstr("`amdgpu.ppfeaturemask=0xfff73fff`"));
  EXPECT_EQ(advice(kind::kResumeFailed, "Wake.Copy"), "Reboot the node.");
  root_.write("sys/bus/pci/devices/" + pci_ + "/power/control", "auto");
  root_.write("sys/bus/pci/devices/" + pci_ + "/power/autosuspend_delay_ms", "5000");
  EXPECT_THAT(advice(kind::kWakeFailure, "Wake.Copy"),
              testing::HasSubstr("`amdgpu.ppfeaturemask=0xfff73fff amdgpu.runpm=0`"));
  run_.node.amdgpu_parameters["ppfeaturemask"] = "0xffff3fff";
  EXPECT_THAT(advice(kind::kWakeFailure, "Wake.Copy"), testing::HasSubstr("`amdgpu.runpm=0`"));
}

TEST_F(FittedAdvice, LeavesNoPlaceholderInAnyKind) {
  for (const FindingKind& kind : built_in_kinds()) {
    EXPECT_THAT(advice(kind, "Bandwidth.Dot"),
                testing::Not(testing::ContainsRegex("--from DIR|the run's logs/|runpm")))
        << kind.name;
  }
}

}  // namespace
}  // namespace gpuqual
