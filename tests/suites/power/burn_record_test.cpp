// What a burn's windows and a metrics table are taken to mean.
#include "suites/power/burn_record.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "core/node/power/throttle.hpp"

namespace gpuqual {
namespace {

using Sensors = std::map<std::string, double>;
using testing::ElementsAre;
using testing::IsEmpty;

// Three healthy windows of an MI210 and, between them, one with these differences.
std::vector<std::string> faults_with(double rate, const Sensors& odd, const Sensors& always = {}) {
  BurnRecord record{.max_mhz = 1700, .settings = {.level = kAutoLevel, .cap_watts = 300}};
  for (int i = 0; i < 4; ++i) {
    Sample sample{.sensors = i == 2 ? odd : Sensors()};
    sample.sensors.insert(always.begin(), always.end());
    sample.sensors.insert({{"sclk_mhz", 1500},
                           {"power_w", 298},
                           {"busy_percent", 100},
                           {"thermal_throttle", 0},
                           {"power_throttle", 0}});
    record.windows.push_back({5.0 * i, i == 2 ? rate : 1000, 1});
    record.windows.back().telemetry.add(sample);
  }
  std::vector<std::string> found;
  for (const BurnFault& fault : record.faults())
    found.push_back(std::string(fault.kind) + " " + to_string(fault.severity));
  return found;
}

TEST(BurnRecord, OneBadWindowIsEnough) {
  EXPECT_THAT(faults_with(910, {}), IsEmpty());
  EXPECT_THAT(faults_with(890, {}), ElementsAre("slow-compute warn"));
  EXPECT_THAT(faults_with(790, {}), ElementsAre("slow-compute fail"));
  EXPECT_THAT(faults_with(1000, {{"sclk_mhz", 800}, {"power_w", 120}}),
              ElementsAre("stuck-clock fail"));
}

TEST(BurnRecord, HeatFailsOnlyIfItCostsSpeed) {
  const Sensors hot = {{"thermal_throttle", 1}, {"thermal_margin_c", 2}};
  EXPECT_THAT(faults_with(990, hot), ElementsAre("thermal warn"));
  EXPECT_THAT(faults_with(890, hot), ElementsAre("thermal fail"));
  EXPECT_THAT(faults_with(990, {{"thermal_throttle", 1}, {"thermal_margin_c", 40}}), IsEmpty());
}

TEST(BurnRecord, ALowClockHasExcuses) {
  EXPECT_THAT(faults_with(1000, {{"sclk_mhz", 900}}), IsEmpty());
  EXPECT_THAT(faults_with(1000, {{"sclk_mhz", 900}, {"power_w", 200}, {"power_throttle", 1}}),
              IsEmpty());
  EXPECT_THAT(faults_with(1000, {{"sclk_mhz", 900}, {"power_w", 90}, {"busy_percent", 30}}),
              IsEmpty());
}

TEST(BurnRecord, ThrottlingForPowerFarUnderTheCapIsNoExcuse) {
  EXPECT_THAT(faults_with(1000, {{"sclk_mhz", 800}, {"power_w", 90}, {"power_throttle", 1}}),
              ElementsAre("stuck-clock fail"));
}

TEST(BurnRecord, PowerFarFromTheCapWarns) {
  EXPECT_THAT(faults_with(1000, {}, {{"power_w", 50}}), ElementsAre("odd-power warn"));
  EXPECT_THAT(faults_with(1000, {{"power_w", 360}}), ElementsAre("odd-power warn"));
}

std::string metrics_table(char revision, size_t offset, uint64_t value, char rest = 0) {
  std::string table(128, rest);
  table[2] = 1;
  table[3] = revision;
  std::memcpy(&table[offset], &value, sizeof value);
  return table;
}

TEST(ThrottleReader, ReadsTheBitsOfVersion3) {
  ThrottleReader reader;
  EXPECT_EQ(reader.read(metrics_table(3, 112, 1)), (Throttle{.power = true}));
  EXPECT_EQ(reader.read(metrics_table(3, 112, 1ULL << 36)), (Throttle{.thermal = true}));
  EXPECT_EQ(reader.read(metrics_table(3, 112, 0)), Throttle());
}

TEST(ThrottleReader, HoldsResidenciesAgainstTheLastReading) {
  for (const auto& [revision, prochot] : {std::pair{'\6', 36}, {'\7', 44}, {'\10', 44}}) {
    ThrottleReader reader;
    EXPECT_EQ(reader.read(metrics_table(revision, prochot + 8, 7)), std::nullopt);
    EXPECT_EQ(reader.read(metrics_table(revision, prochot + 8, 7)), Throttle());
    EXPECT_EQ(reader.read(metrics_table(revision, prochot + 8, 9)), (Throttle{.thermal = true}));
    EXPECT_EQ(reader.read(metrics_table(revision, prochot + 4, 1)), (Throttle{.power = true}));
  }
}

// The attributes of Linux 7.2 up to the one after the residencies, which have the ids 10 to 14.
std::string listed_metrics(uint64_t raised_id, uint64_t value) {
  constexpr std::array<uint64_t, 16> kTypes{2, 2, 2, 2, 2, 2, 6, 6, 6, 6, 4, 4, 4, 4, 4, 4};
  std::string table("\xce\0\1\x09\x10\0\0\0", 8);
  for (uint64_t id = 0; id < kTypes.size(); ++id) {
    const std::array<uint64_t, 2> attribute{kTypes.at(id) << 20 | id << 10 | 1,
                                            id == raised_id ? value : 5};
    table.append(reinterpret_cast<const char*>(attribute.data()), 8 + (1 << kTypes.at(id) / 2));
  }
  return table;
}

TEST(ThrottleReader, FindsTheResidenciesInTheListOfVersion9) {
  for (uint64_t id = 9; id <= 15; ++id) {
    ThrottleReader reader;
    EXPECT_EQ(reader.read(listed_metrics(id, 5)), std::nullopt);
    EXPECT_EQ(reader.read(listed_metrics(id, 6)),
              (Throttle{.thermal = id == 10 || (id >= 12 && id <= 14), .power = id == 11}));
    EXPECT_EQ(reader.read(listed_metrics(id, 7).substr(0, 190)), std::nullopt);
  }
}

TEST(ThrottleReader, WhatIsNotShownIsUnknown) {
  ThrottleReader reader;
  EXPECT_EQ(reader.read(""), std::nullopt);
  EXPECT_EQ(reader.read(metrics_table(3, 112, 1).substr(0, 116)), std::nullopt);
  EXPECT_EQ(reader.read(metrics_table(3, 8, 0, '\xff')), std::nullopt);
  EXPECT_EQ(reader.read(metrics_table(5, 104, 0)), std::nullopt);
  EXPECT_EQ(reader.read(metrics_table(10, 44, 1)), std::nullopt);
}

}  // namespace
}  // namespace gpuqual
