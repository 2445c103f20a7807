// Healthy virtual nodes of each SKU pass. MI210 runs every check as a ctest test of its own.
#include <fnmatch.h>
#include <gmock/gmock.h>

#include "core/model/check_spec.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

struct SkuCase {
  std::string name;
  std::string gfx;
  Words node;
  std::string xnack;
};

const SkuCase kSkuCases[] = {
    {"Mi25", "gfx900", {"mi25"}, "both"},
    {"Mi25WithRetry", "gfx900", {"mi25", "--driver", "noretry=0"}, "on"},
    {"Mi50", "gfx906", {"mi50"}, "both"},
    {"Mi100", "gfx908", {"mi100"}, "both"},
    {"Mi250XnackOff", "gfx90a", {"mi250"}, "off"},
    {"Mi250XnackOn", "gfx90a", {"mi250"}, "on"},
    {"Mi300aXnackOff", "gfx942", {"mi300a"}, "off"},
    {"Mi300aXnackOn", "gfx942", {"mi300a"}, "on"},
    {"Mi300xXnackOff", "gfx942", {"mi300x"}, "off"},
    {"Mi300xXnackOn", "gfx942", {"mi300x"}, "on"},
    {"Mi350xXnackOff", "gfx950", {"mi350x"}, "off"},
    {"Mi350xXnackOn", "gfx950", {"mi350x"}, "on"},
    {"Mi355xXnackOff", "gfx950", {"mi355x"}, "off"},
    {"Mi355xXnackOn", "gfx950", {"mi355x"}, "on"},
};

// A compiler may know a target before its runtime does. Only the runtime's own words count, so that
// no other failure to start becomes a skip.
bool hip_refuses(const SkuCase& sku) {
  const Outcome outcome = gpuqual(
      {"virtual", sku.node[0], "--", built("gpuqual-suites"), "--gtest_filter=Softmax.ForwardFp32"},
      {{"AMD_LOG_LEVEL", "1"}});
  return outcome.output.find("Unsupported HSA device " + sku.gfx) != std::string::npos;
}

// A site's limits and baselines can name only those.
void expect_declared_figures(const Report& report) {
  const BuildDescription build = listed_build();
  for (const Json& result : report.json["results"]) {
    const auto spec =
        std::ranges::find(build.checks, result["check"].get<std::string>(), &CheckSpec::name);
    ASSERT_NE(spec, build.checks.end());
    for (const Json& figure : result["measurements"]) {
      const std::string name = figure["name"];
      const auto names_it = [&](const std::string& glob) {
        return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
      };
      EXPECT_TRUE(std::ranges::any_of(spec->measures, names_it))
          << spec->name << " does not declare '" << name << "'";
      if (spec->units.empty()) continue;
      EXPECT_EQ(Json(spec->unit_of(name)), figure["unit"]) << spec->name << ": " << name;
    }
  }
}

class HealthySku : public testing::TestWithParam<SkuCase> {};

TEST_P(HealthySku, PassesStandard) {
  const SkuCase& sku = GetParam();
  if (!build_has_code_for(sku.gfx)) GTEST_SKIP() << "this build has no code for " << sku.gfx;
  if (sku.gfx == "gfx950" && hip_refuses(sku)) GTEST_SKIP() << "this HIP does not know gfx950";
  // Idle gaps are left to the tests of the power suite.
  Words options = {"--level", "standard", "--filter", "*,-Wake.*", "--burn",   "2s",
                   "--xnack", sku.xnack,  "--expect", sku.node[0], "--virtual"};
  options.insert(options.end(), sku.node.begin(), sku.node.end());
  const FinishedRun run(options);
  EXPECT_EQ(run.outcome.code, 0) << run.outcome.output;
  EXPECT_THAT(run.report.findings(), testing::IsEmpty()) << run.outcome.output;

  expect_declared_figures(run.report);

  const Json& softmax =
      run.report.result("Softmax.ForwardFp32", 0, sku.xnack == "off" ? "off" : "on");
  if (sku.xnack == "both") {
    EXPECT_EQ(softmax["status"], "skip");
    EXPECT_THAT(softmax["message"].dump(), testing::HasSubstr("amdgpu.noretry=0"));
  } else {
    EXPECT_EQ(softmax["status"], "pass");
  }
}

INSTANTIATE_TEST_SUITE_P(Each, HealthySku, testing::ValuesIn(kSkuCases),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace gpuqual::test
