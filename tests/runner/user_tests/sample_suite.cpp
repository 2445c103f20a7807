// A plain GoogleTest program, as a user has it, whose tests end in every way that they can.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace {

bool has_xnack() {
  const char* mode = getenv("HSA_XNACK");
  return mode != nullptr && std::string(mode) == "1";
}

TEST(Ends, Passes) { EXPECT_NE(getenv("PATH"), nullptr); }
TEST(Ends, Fails) { FAIL() << "as <planned> & \"quoted\""; }
TEST(Ends, Skips) { GTEST_SKIP() << "no such feature"; }
TEST(Ends, DISABLED_Never) { FAIL(); }
TEST(Ends, ExitsEarly) { _exit(0); }
TEST(Ends, Aborts) { abort(); }

TEST(Modes, HangsWithXnack) {
  while (has_xnack()) pause();
}

TEST(Figures, Rate) {
  RecordProperty("bandwidth", has_xnack() ? "500 GB/s" : "1333 GB/s");
  RecordProperty("solver", "winograd");
}

class Typed : public testing::TestWithParam<int> {};
TEST_P(Typed, IsEven) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Small, Typed, testing::Values(2, 3));

class OddName : public testing::Test {
  void TestBody() override { RecordProperty("ran", 1); }
};
const auto* const kOddName =
    testing::RegisterTest("Odd", "a-b:c <d>", nullptr, nullptr, __FILE__, __LINE__,
                          []() -> OddName* { return new OddName; });

}  // namespace
