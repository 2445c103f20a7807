// The slowdown checks from end to end, on the virtual node.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Words slowdown_options(const std::string& node, const std::string& check,
                       const std::string& fault = "") {
  Words options = {"--virtual", node, "--level", "standard", "--xnack", "off", "--filter", check};
  if (!fault.empty()) options.insert(options.end(), {"--inject", fault});
  return options;
}

void expect_warning(const FinishedRun& run, int gpu, const std::string& kind,
                    const std::string& message_part) {
  SCOPED_TRACE(run.outcome.output);
  EXPECT_EQ(run.outcome.code, 0);
  ASSERT_THAT(run.report.findings(), ElementsAre(kind + "@" + run.report.pci_of(gpu)));
  EXPECT_THAT(run.report.json["findings"].dump(), HasSubstr(message_part));
}

TEST(SoftwareFault, SlowKernargsWarnsOnItsGpuOnly) {
  expect_warning(FinishedRun(slowdown_options("2xmi210", "AdamW.Forms", "slow-kernargs:gpu=1")), 1,
                 "slow-kernargs", "kernel arguments are the cause");
}

TEST(SoftwareFault, SlowCodeLoadWarnsOnItsGpuOnly) {
  expect_warning(
      FinishedRun(slowdown_options("2xmi210", "SmallModels.NewShapes", "slow-code-load:gpu=1")), 1,
      "slow-code-load", "loading a small kernel takes");
}

TEST(SoftwareFault, TimestampOverlapWarnsOnItsGpuOnly) {
  expect_warning(
      FinishedRun(slowdown_options("2xmi210", "Timestamps.*", "timestamp-overlap:gpu=1,ns=30")), 1,
      "timestamp-overlap", "10 overlap (by up to 30 ns), 0 tie");
}

TEST(KernelCache, AnUnusableFolderWarnsWithItsVariable) {
  const Scratch home;
  home.write("file", "");
  const FinishedRun run(slowdown_options("mi210", "SmallModels.KernelCache"),
                        {{"MIOPEN_CUSTOM_CACHE_DIR", home / "file/kernels"}});
  EXPECT_EQ(run.outcome.code, 0);
  EXPECT_THAT(run.report.findings(), ElementsAre("kernel-cache"));
  EXPECT_THAT(run.report.json["findings"].dump(), HasSubstr("MIOPEN_CUSTOM_CACHE_DIR"));
}

FinishedRun run_with_stand_in(const std::string& behaviour, const std::string& fault = "") {
  return FinishedRun(slowdown_options("mi210", "Library.Sgemm", fault),
                     {{"GPUQUAL_ROCBLAS", GPUQUAL_BINARY_DIR "/lib/libstand_in_rocblas.so"},
                      {"STAND_IN_ROCBLAS", behaviour}});
}

TEST(Library, AGoodOnePasses) {
  EXPECT_EQ(run_with_stand_in("good").report.result("Library.Sgemm", 0, "off")["status"], "pass");
}

TEST(Library, ASlowOneIsBlamed) {
  expect_warning(run_with_stand_in("slow"), 0, "slow-library", "the library is slow");
}

TEST(Library, SlowSiliconIsBlamedInstead) {
  expect_warning(run_with_stand_in("good", "slow-compute:factor=0.1"), 0, "slow-compute",
                 "the silicon is slow");
}

TEST(Library, OneThatAbortsOnlyWarns) {
  expect_warning(run_with_stand_in("abort"), 0, "slow-library", "no kernels for this GPU");
}

TEST(Library, AWrongProductFails) {
  const FinishedRun run = run_with_stand_in("wrong");
  EXPECT_EQ(run.outcome.code, 1);
  EXPECT_THAT(run.report.findings(), ElementsAre("wrong-result@" + run.report.pci_of(0)));
}

TEST(PublishedFloors, AGpuThatMissesOneIsMeasuredAmdsWayAndWarns) {
  const FinishedRun run({"--virtual", "mi210", "--filter", "Bandwidth.Mul,Bandwidth.Dot",
                         "--inject", "slow-hbm:factor=0.85"});
  for (const char* check : {"Bandwidth.Mul", "Bandwidth.Dot"}) {
    const Json& slow = run.report.result(check, 0, "off");
    EXPECT_EQ(slow["status"], "warn");
    const Json& figures = slow["measurements"];
    ASSERT_EQ(figures.size(), 2) << run.outcome.output;
    EXPECT_EQ(figures[1]["name"], "best on uniform data");
    EXPECT_GT(figures[1]["value"], figures[0]["floor"]);
    EXPECT_EQ(run.report.result(check, 0, "on")["status"], "warn");
  }
}

}  // namespace
}  // namespace gpuqual::test
