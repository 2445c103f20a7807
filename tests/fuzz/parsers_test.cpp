// Seeded damage for each parser, and any input in fuzz/found that is named PARSER-what-it-broke.
#include "tests/fuzz/parsers.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/run_options.hpp"
#include "tests/fuzz/damage.hpp"

namespace gpuqual::test {
namespace {

class EachParser : public testing::TestWithParam<std::string> {
 protected:
  const Parser& parser_ = parser_named(GetParam());
};

TEST_P(EachParser, KeepsItsPromisesWhateverTheDamage) {
  constexpr int kSeeds = 100;
  const std::vector<std::string> samples = parser_.samples();
  int accepted = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    std::string bytes = samples[seed % samples.size()];
    for (int changes = 1 + seed % 3; changes > 0; --changes) bytes = damaged(bytes, random);
    EXPECT_NO_THROW(accepted += parser_.feed(bytes)) << "seed " << seed << ":\n" << bytes;
  }
  EXPECT_GT(accepted, kSeeds / 20) << "too little reached the code behind the parser";

  for (const auto& file : list_folder(GPUQUAL_SOURCE_DIR "/tests/fuzz/found")) {
    if (!file.filename().string().starts_with(parser_.name + "-")) continue;
    EXPECT_NO_THROW(parser_.feed(bytes_of(file))) << file;
  }
}

std::vector<std::string> parser_names() {
  std::vector<std::string> names;
  for (const Parser& parser : parsers()) names.push_back(parser.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, EachParser, testing::ValuesIn(parser_names()),
                         [](const auto& each) { return each.param; });

TEST(LargeNumbers, AreRefusedInJsonAndDoNotWrapAround) {
  EXPECT_EQ(Json::parse("2147483647").get<int>(), INT32_MAX);
  EXPECT_EQ(Json::parse("-2.0").get<int>(), -2);
  EXPECT_EQ(Json::parse("18446744073709551615").get<uint64_t>(), UINT64_MAX);
  for (const char* text : {"4294967297", "2147483648.0", "-2147483649", "1e308"}) {
    EXPECT_THROW(Json::parse(text).get<int>(), std::invalid_argument) << text;
  }
  EXPECT_THROW(Json::parse("-1").get<uint64_t>(), std::invalid_argument);
}

TEST(LargeNumbers, AreUnreadableAsCountsAndNotNegative) {
  EXPECT_EQ(parse_count("9223372036854775807"), INT64_MAX);
  EXPECT_EQ(parse_count("18446744073709551615"), std::nullopt);
}

TEST(RandomOptions, ATimeIsTheSumOfItsParts) {
  const std::vector<std::pair<std::string, double>> units = {
      {"d", 86400}, {"H", 3600}, {" min ", 60}, {"m", 60}, {"s", 1}, {"ms", 1e-3}};
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    double seconds = 0;
    for (int parts = 1 + round % 3; parts > 0; --parts) {
      const auto& [unit, length] = units[random() % units.size()];
      const double count = static_cast<double>(random() % 4000) / 4;
      text += fmt::format("{}{}", count, unit);
      seconds += count * length;
    }
    EXPECT_DOUBLE_EQ(parse_duration(text).count(), seconds) << text;
  }
  // Neither one hour and five seconds, nor fifteen hours.
  EXPECT_THROW(parse_duration("1,5h"), std::invalid_argument);
}

TEST(RandomOptions, RangesOfGpusNameEachOfThem) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    std::vector<std::string> wanted;
    for (int parts = 1 + round % 4; parts > 0; --parts) {
      const unsigned first = random() % 64;
      const unsigned last = first + random() % 4;
      text += first == last ? fmt::format("{}, ", first) : fmt::format("{}-{},", first, last);
      for (unsigned gpu = first; gpu <= last; ++gpu) wanted.push_back(std::to_string(gpu));
    }
    EXPECT_EQ(parse_gpu_list(text), wanted) << text;
  }
}

}  // namespace
}  // namespace gpuqual::test
