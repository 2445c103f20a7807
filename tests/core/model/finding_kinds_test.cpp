// The table of finding kinds, and its page in the manual.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/model/catalog.hpp"
#include "tests/support/manual.hpp"

namespace gpuqual::diagnosis {
namespace {

TEST(Catalog, FindingTakesSeverityAndAdviceFromItsKind) {
  const Finding finding = make_finding("unknown-sku", "0000:03:00.0", "1002:abcd");
  EXPECT_EQ(finding.kind, "unknown-sku");
  EXPECT_EQ(finding.severity, Severity::kWarn);
  EXPECT_EQ(finding.pci, "0000:03:00.0");
  EXPECT_EQ(finding.message, "1002:abcd");
  EXPECT_EQ(finding.advice, find_kind("unknown-sku")->advice);
}

TEST(Catalog, RefusesAnUnknownKind) {
  EXPECT_EQ(find_kind("gremlins"), nullptr);
  EXPECT_THROW(make_finding("gremlins", std::nullopt, ""), std::invalid_argument);
}

TEST(Catalog, EveryKindStandsOnceWithMeaningAndAdvice) {
  for (const FindingKind& row : finding_kinds()) {
    EXPECT_EQ(find_kind(row.kind), &row) << row.kind << " stands twice";
    EXPECT_TRUE(row.meaning.ends_with('.') && row.advice.ends_with('.')) << row.kind;
  }
}

TEST(Catalog, ManualHasTheSameTable) {
  std::vector<test::TableRow> rows;
  for (const FindingKind& row : finding_kinds()) {
    rows.push_back({fmt::format("`{}`", row.kind), to_string(row.severity),
                    std::string(row.meaning), std::string(row.advice)});
  }
  test::expect_table_in(GPUQUAL_SOURCE_DIR "/docs/findings.md", rows);
}

}  // namespace
}  // namespace gpuqual::diagnosis
