// Heat and power settings, as any run judges them.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/judge/heat.hpp"
#include "core/judge/power_settings.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CriticalHeat, IsTheGpusOwnLimitWhereItHasOne) {
  EXPECT_FALSE(critical_heat({.sensors = {{"temperature_c", 106}, {"thermal_margin_c", 4}}}));
  EXPECT_TRUE(critical_heat({.sensors = {{"temperature_c", 80}, {"thermal_margin_c", 0}}}));
  EXPECT_TRUE(critical_heat({.sensors = {{"temperature_c", 105}}}));
  EXPECT_FALSE(critical_heat({}));
}

TEST(Heat, AThrottleFlagCountsOnlyNearTheLimit) {
  const auto flagged_at = [](double celsius, std::optional<double> margin) {
    Sample sample{.sensors = {{sensor::kThermalThrottle, 1}, {sensor::kTemperature, celsius}}};
    if (margin) sample.sensors[sensor::kThermalMargin] = *margin;
    return thermal_throttling(sample).has_value();
  };
  EXPECT_FALSE(flagged_at(54, 46));
  EXPECT_FALSE(flagged_at(54, std::nullopt));
  EXPECT_TRUE(flagged_at(70, 2));  // its memory is what is hot
  EXPECT_TRUE(flagged_at(98, std::nullopt));
  EXPECT_FALSE(thermal_throttling({.sensors = {{sensor::kThermalMargin, 2}}}));
}

std::vector<std::string> judged_settings(int cap, const std::string& level,
                                         const std::string& config = "") {
  Gpu gpu = kMi210;
  gpu.power_cap_w = cap;
  gpu.default_power_cap_w = 300;
  gpu.performance_level = level;
  Site site;
  if (!config.empty()) site.config = config_of(config);
  return texts_of(judge_power_settings(gpu, site), [](const Finding& finding) {
    return to_string(finding.severity) + (": " + finding.message);
  });
}

TEST(PowerSettingsJudged, ALoweredOneWarnsAndAGrossOneFails) {
  EXPECT_THAT(judged_settings(300, "auto"), IsEmpty());
  EXPECT_THAT(judged_settings(330, "auto"), IsEmpty());
  EXPECT_THAT(judged_settings(250, "high"),
              ElementsAre("warn: GPU 0 has a power cap of 250 W, where its default is 300 W",
                          "warn: GPU 0 has its performance level forced to high"));
  EXPECT_THAT(judged_settings(150, "low"), ElementsAre(HasSubstr("fail: "), HasSubstr("fail: ")));
  EXPECT_THAT(judge_power_settings(kMi210, {}), IsEmpty());
}

TEST(PowerSettingsJudged, ASiteDeclaresItsOwn) {
  const std::string site = "[power]\ncap_w = 150\nperformance_level = 'Low'\n";
  EXPECT_THAT(judged_settings(150, "low", site), IsEmpty());
  EXPECT_THAT(judged_settings(300, "auto", site), IsEmpty());
  EXPECT_THAT(judged_settings(140, "auto", site), ElementsAre(HasSubstr("the site intends 150 W")));
  EXPECT_THAT(judged_settings(300, "auto", "[power]\ncap_w = 500\n"), IsEmpty());
  EXPECT_THAT(judged_settings(150, "auto", "[[power]]\nsku = 'mi250'\ncap_w = 150\n"),
              ElementsAre(HasSubstr("its default is 300 W")));
  EXPECT_THAT(error_of([] { config_of("[power]\nperformance_level = 'hihg'\n"); }),
              HasSubstr("site.toml:2: unknown performance_level 'hihg'; did you mean 'high'?"));
}

}  // namespace
}  // namespace gpuqual::test
