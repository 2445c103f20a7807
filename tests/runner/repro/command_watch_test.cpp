// What a hunt learns of a command from its output and from the sensors.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "runner/repro/command_output.hpp"
#include "runner/repro/command_telemetry.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::repro {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct PrintedByCommand : testing::Test {
  void print(const std::string& text) {
    for (const std::string& line : split(text, "\n")) output.take(line);
  }

  test::Scratch folder;
  CommandOutput output{folder / "log"};
};

TEST_F(PrintedByCommand, NamesTheTestsOfCtestSideBySide) {
  print(
      "      Start  1: Device.Count\n      Start  2: Copy.AfterPause\n      Start  3: a b\n"
      "      Start  4: Sum.Wrong\n      Start  5: Sum.Aborts\n"
      " 1/12 Test  #1: Device.Count .....................   Passed    0.31 sec\n"
      " 2/12 Test  #3: a b ..............................***Skipped   0.01 sec\n"
      " 3/12 Test  #4: Sum.Wrong ........................***Failed    0.20 sec\n"
      " 4/12 Test  #5: Sum.Aborts ...Subprocess aborted***Exception:   0.20 sec\n");
  EXPECT_THAT(output.unfinished_tests(), ElementsAre("Copy.AfterPause"));
  EXPECT_THAT(output.failed_tests(), ElementsAre("Sum.Wrong", "Sum.Aborts"));
}

TEST_F(PrintedByCommand, NamesTheTestsOfGoogleTestAndPytest) {
  print(
      "[ RUN      ] A.Passes\n[       OK ] A.Passes (3 ms)\n[ RUN      ] All/B.Fails/0\n"
      "[  FAILED  ] All/B.Fails/0, where GetParam() = 4 (0 ms)\n[  FAILED  ] 1 test, listed "
      "below:\n"
      "t.py::test_sum PASSED [ 33%]\nt.py::test_dot FAILED [ 66%]\n");
  EXPECT_THAT(output.unfinished_tests(), IsEmpty());
  EXPECT_THAT(output.failed_tests(), ElementsAre("All/B.Fails/0", "t.py::test_dot"));
  print("7: \x1b[0;32m[ RUN      ] \x1b[mC.Hangs\nt.py::test_copy[4] ");
  EXPECT_THAT(output.unfinished_tests(), ElementsAre("C.Hangs", "t.py::test_copy[4]"));
}

TEST_F(PrintedByCommand, IsAFaultUnlessProgramsRecoverFromIt) {
  print("HIP out of memory. Trying a smaller batch\nhipErrorNoBinaryForGpu\n");
  ASSERT_EQ(output.findings().size(), 2);
  EXPECT_TRUE(std::ranges::none_of(output.findings(), is_gpu_fault));
  print("Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address 0x7f0000.");
  for (int line = 0; line < 100; ++line) print("all is well");
  EXPECT_TRUE(std::ranges::any_of(output.findings(), is_gpu_fault));
}

TEST(IdleInsideACommand, IsOfTheGpusThatItUsesAndUnknownWithoutASensor) {
  IdleStretches idle(10);
  const auto add = [&](int gpu, double time, double busy) {
    idle.add({gpu, time, {{sensor::kBusy, busy}}});
  };
  add(0, 9, 100);
  idle.add({0, 10.5, {{sensor::kPower, 90}}});
  EXPECT_EQ(idle.longest(11), std::nullopt);
  add(1, 11, 0);
  EXPECT_EQ(idle.longest(11), 1s);
  add(0, 11, 80);
  add(0, 14, 0);
  add(0, 17, 5);
  EXPECT_EQ(idle.longest(19), 6s);
  EXPECT_EQ(idle.last(19), 2s);
}

}  // namespace
}  // namespace gpuqual::repro
