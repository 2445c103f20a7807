// The table of finding kinds, and its page in the manual.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/base/json.hpp"
#include "core/model/check_spec.hpp"
#include "core/model/finding.hpp"
#include "tests/support/manual.hpp"

namespace gpuqual {
namespace {

TEST(FindingKinds, FindingTakesSeverityAndAdviceFromItsKind) {
  const Finding finding = make_finding(kind::kUnknownSku, "0000:03:00.0", "1002:abcd");
  EXPECT_EQ(finding.kind, "unknown-sku");
  EXPECT_EQ(finding.severity, Severity::kWarn);
  EXPECT_EQ(finding.pci, "0000:03:00.0");
  EXPECT_EQ(finding.message, "1002:abcd");
  EXPECT_EQ(finding.advice, find_kind("unknown-sku")->advice);
}

TEST(FindingKinds, ACheckBringsItsOwnToTheSupervisor) {
  constexpr FindingKind kGremlins{"gremlins", Severity::kWarn, Category::kSpeed, "Fed late.",
                                  "Stop."};
  EXPECT_EQ(find_kind("gremlins"), nullptr);
  const CheckSpec described = Json::parse(dump(CheckSpec{.finding = kGremlins}));
  const Finding sent =
      Json::parse(dump(make_finding(described.speed_finding_or(kind::kSiteLimit), {}, "")));
  EXPECT_EQ(sent.kind, "gremlins");
  EXPECT_EQ(sent.severity, Severity::kWarn);
  EXPECT_EQ(sent.category, Category::kSpeed);
  EXPECT_EQ(sent.advice, "Stop.");
}

TEST(FindingKinds, EveryKindStandsOnceWithMeaningAndAdvice) {
  for (const FindingKind& row : built_in_kinds()) {
    EXPECT_EQ(find_kind(row.name), &row) << row.name << " stands twice";
    EXPECT_TRUE(row.meaning.ends_with('.') && row.advice.ends_with('.')) << row.name;
  }
}

TEST(FindingKinds, ManualHasTheSameTable) {
  std::vector<test::TableRow> rows;
  for (const FindingKind& row : built_in_kinds()) {
    rows.push_back({fmt::format("`{}`", row.name), to_string(row.severity),
                    std::string(row.meaning), std::string(row.advice)});
  }
  test::expect_table_in(GPUQUAL_SOURCE_DIR "/docs/findings.md", rows);
}

}  // namespace
}  // namespace gpuqual
