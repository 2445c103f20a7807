// The judge of device printf notices a line that is lost, doubled or garbled.
#include "suites/runtime/printed_output.hpp"

#include <gmock/gmock.h>

namespace gpuqual {
namespace {

Comparison judge_printed(const char* text) {
  const std::string captured = capture_stdout([&] { fputs(text, stdout); });
  return compare_lines(captured, "thread ", {"thread 0: a", "thread 1: b"});
}

TEST(PrintedLines, MayComeInAnyOrderAndAmongTheRuntimesOwn) {
  EXPECT_TRUE(judge_printed("thread 1: b\n:3:rocdevice.cpp: log\nthread 0: a\n").passed());
}

TEST(PrintedLines, MustEachComeOnceAndIntact) {
  EXPECT_EQ(judge_printed("thread 0: a\n").describe(),
            "1 of 2 lines missing, such as \"thread 1: b\"");
  EXPECT_EQ(judge_printed("thread 0: a\nthread 1: b\nthread 1: b\n").describe(),
            "1 line unexpected, such as \"thread 1: b\"");
  EXPECT_FALSE(judge_printed("thread 0: a\nthread 1: c\n").passed());
  EXPECT_FALSE(judge_printed("").passed());
}

}  // namespace
}  // namespace gpuqual
