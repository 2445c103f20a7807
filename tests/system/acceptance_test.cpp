// The shipped configurations, and a card's serial from the driver's file to each report.
#include <gmock/gmock.h>

#include "core/base/files.hpp"
#include "tests/support/shell.hpp"

namespace gpuqual::test {
namespace {

using Accepting = InShell;

TEST_F(Accepting, EachShippedConfigurationFitsThisBuild) {
  const auto files = list_folder(GPUQUAL_SOURCE_DIR "/ci/acceptance");
  EXPECT_EQ(files.size(), 8U);
  for (const std::filesystem::path& file : files) {
    const Outcome outcome = gpuqual({"limits", file.stem(), "--config", file});
    EXPECT_EQ(outcome.code, 0) << outcome.output;
  }
}

TEST_F(Accepting, ACardIsNamedInFindingsTheSignOffAndOcp) {
  folder_.write("site.toml", "[pin.firmware]\nvbios = '113-V740F-100'\n");
  const Outcome outcome = sh_on("2xmi210 --inject card:gpu=1,serial=4711 --inject odd-vbios:gpu=1",
                                cheap_run_ + "--config site.toml --out out");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("Card: serial 4711, part 102-V740F-00, slot PCIe 2"));
  const Json cells = report().json["sign_off"]["rows"][0]["cells"];
  EXPECT_EQ(cells[0]["standing"], "met");
  EXPECT_EQ(cells[1]["standing"], "not-met");
  EXPECT_THAT(folder_.read("out/ocp.jsonl"), HasSubstr(R"("serialNumber":"4711")"));
  EXPECT_THAT(folder_.read("out/report.html"), HasSubstr("there is nothing to sign"));
}

}  // namespace
}  // namespace gpuqual::test
