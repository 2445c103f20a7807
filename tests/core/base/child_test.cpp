// Child processes and their output.
#include <gmock/gmock.h>

#include <csignal>

#include "runner/supervisor/output_log.hpp"
#include "runner/supervisor/threads.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::test {
namespace {

TEST(ChildProcess, SaysHowItEnded) {
  EXPECT_EQ(Child({"sh", "-c", "exit 7"}).wait(1min)->describe(), "exited with status 7");
  EXPECT_EQ(Child({"sh", "-c", "kill -TERM $$"}).wait(1min)->describe(), "was ended by SIGTERM");
  EXPECT_THROW(Child({"/no/such/program"}), std::system_error);
}

TEST(ChildProcess, TakesItsWholeGroupWithIt) {
  Child shell({"sh", "-c", "sleep 600 & echo started; wait"});
  ASSERT_EQ(shell.output().read_line(1min), "started");
  await("the shell to wait", [&] { return read_threads(shell.pid()).at(0).state == "S"; });
  shell.kill_group();
  // The pipe ends only when `sleep` has gone too.
  EXPECT_EQ(finish(shell).code, 128 + SIGKILL);
  EXPECT_TRUE(shell.output().ended());
}

TEST(ChildProcess, AnEndlessLineIsCutAndTheLastWordsAreKept) {
  const Scratch folder;
  OutputLog log(folder.path() / "logs/flood.log");
  Child flood({"sh", "-c", "head -c 5000000 /dev/zero; printf '\\nlast words'"});
  await("the flood to end", [&] {
    log.collect(flood.output());
    return flood.output().ended();
  });
  EXPECT_EQ(log.last_lines().size(), 6);
  EXPECT_EQ(log.last_lines().back(), "last words");
}

}  // namespace
}  // namespace gpuqual::test
