// What gpuqual says of words that it has no place for.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

TEST(UnknownWords, AreListedInOrderWithWhatWasProbablyMeant) {
  const Scratch folder;
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"rnu"}, "unknown command 'rnu'; did you mean 'run'?"},
      {{"Compare", "a", "b"}, "did you mean 'compare'?"},
      {{"frobnicate", "h"}, "unknown command 'frobnicate'; choose from run, repro"},
      {{"run", "one", "two words", "three"}, "were not expected: one 'two words' three\n"},
      {{"run", "--levle=quick"}, "unknown option '--levle'; did you mean '--level'?"},
      {{"ctest", folder / "tests", "--", "one", "two"}, "were not expected: one two"}};
  for (const auto& [words, complaint] : cases) {
    const Outcome outcome = gpuqual(words);
    EXPECT_EQ(outcome.code, 2) << complaint;
    EXPECT_THAT(outcome.output, testing::HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace gpuqual::test
