// The gpu_metrics files of real GPUs are read, or refused.
#include <gmock/gmock.h>

#include <fstream>
#include <iterator>

#include "core/node/metrics_table.hpp"
#include "core/node/power/throttle.hpp"
#include "tests/support/field_data.hpp"

namespace gpuqual::test {
namespace {

// By the name of the GPU.
TextMap real_metrics_tables() {
  TextMap tables;
  for (const auto& entry : std::filesystem::directory_iterator(field_data() / "metrics")) {
    if (entry.path().extension() != ".gpu_metrics") continue;
    std::ifstream file(entry.path(), std::ios::binary);
    tables[entry.path().stem()] = {std::istreambuf_iterator<char>(file), {}};
  }
  return tables;
}

TEST(RealMetrics, ThoseOfCardsAreReadAndThoseOfApusRefused) {
  SKIP_WITHOUT_FIELD_DATA();
  const TextMap tables = real_metrics_tables();
  ASSERT_GE(tables.size(), 6);
  for (const auto& [name, table] : tables) {
    SCOPED_TRACE(name);
    const bool is_card = name.starts_with("rx");
    EXPECT_EQ(metrics_revision(table), is_card ? std::optional(3) : std::nullopt);
    EXPECT_FALSE(xgmi_ports(table));
    const std::optional<Throttle> throttle = ThrottleReader().read(table);
    ASSERT_EQ(throttle.has_value(), is_card);
    if (!is_card) continue;
    // All were cool and near idle. The RX 7600S has a thermal bit set all the same.
    EXPECT_FALSE(throttle->power);
    EXPECT_FALSE(throttle->thermal && name != "rx7600s");
  }
}

TEST(RealMetrics, PaddingChangesNothingAndATableCutShortIsRefused) {
  SKIP_WITHOUT_FIELD_DATA();
  const std::string padded = real_metrics_tables().at("rx6900xt");
  const size_t size = table_field<uint16_t>(padded, 0).value();
  ASSERT_LT(size, padded.size());
  EXPECT_EQ(ThrottleReader().read(padded.substr(0, size)), ThrottleReader().read(padded));
  for (size_t cut = 0; cut < size; ++cut) {
    EXPECT_EQ(ThrottleReader().read(padded.substr(0, cut)), std::nullopt) << cut;
  }
}

}  // namespace
}  // namespace gpuqual::test
