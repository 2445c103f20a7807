// What a watch reads of processes and threads.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>

#include "core/node/gpu_processes.hpp"
#include "runner/watch/attached_process.hpp"
#include "runner/watch/thread_activity.hpp"
#include "tests/support/program.hpp"

namespace gpuqual::watch {
namespace {

struct ThreadsOfAJob : testing::Test {
  void put(int id, char state, int ticks, int sleeps, const std::string& channel) {
    const std::string task = fmt::format("proc/7/task/{}/", id);
    root.write(task + "stat",
               fmt::format("{} (a) b) {} 1 7 7 0 -1 0 0 0 0 0 {} 0", id, state, ticks));
    root.write(task + "status", fmt::format("Name:\ta\nvoluntary_ctxt_switches:\t{}\n"
                                            "nonvoluntary_ctxt_switches:\t{}\n",
                                            sleeps, ticks));
    root.write(task + "wchan", channel);
  }

  test::Scratch root;
  ThreadActivity threads{7, "", root.path()};
};

TEST_F(ThreadsOfAJob, AHeartbeatAndTheRuntimesOwnWaitAreNoSignOfAnything) {
  put(7, 'R', 0, 0, "0");
  put(8, 'S', 0, 5, "kfd_wait_on_events");
  put(9, 'S', 0, 0, "hrtimer_nanosleep");
  EXPECT_FALSE(threads.look(1));
  put(7, 'R', 100, 0, "0");
  put(9, 'S', 1, 500, "hrtimer_nanosleep");
  const Activity spins = threads.look(2).value();
  EXPECT_EQ(std::tuple(spins.wakeups, spins.working, spins.spinning, spins.waiting),
            std::tuple(0.0, 0, 1, 0));

  put(7, 'R', 200, 300, "0");
  put(8, 'S', 0, 35, "kfd_wait_on_events");
  const Activity works = threads.look(3).value();
  EXPECT_EQ(std::tuple(works.wakeups, works.working, works.spinning), std::tuple(30.0, 1, 0));

  put(7, 'D', 200, 300, "dma_fence_default_wait");
  put(9, 'S', 1, 500, "kfd_wait_on_events");
  EXPECT_EQ(threads.look(4).value().waiting, 2);
}

TEST(ProcessesOnAGpu, HaveNoNameInAContainerUnlessTheNumberIsOfAProcessWithAGpu) {
  const test::Scratch root;
  const std::string listed = "sys/class/kfd/kfd/proc/7/";
  for (const auto& [file, text] : TextMap{{"queues/0/gpuid", "5"},
                                          {"queues/0/type", "0"},
                                          {"queues/1/gpuid", "5"},
                                          {"queues/1/type", "1"},
                                          {"vram_5", "2097152"},
                                          {"stats_5/evicted_ms", "12"}}) {
    root.write(listed + file, text);
  }
  root.write("proc/7/comm", "python3\n");
  const auto process = [&] { return read_amd_processes({.kfd_id = 5}, root.path()).at(0); };
  EXPECT_EQ(describe(process()), "7 (by the host's count), 2 queues, 2 MiB");
  EXPECT_EQ(process().copy_queues, 1);
  EXPECT_EQ(process().evicted_ms, 12);
  std::filesystem::create_directories(root / "proc/7/fd");
  std::filesystem::create_symlink("/dev/kfd", root / "proc/7/fd/3");
  EXPECT_EQ(process().name, "python3");
}

TEST(AnAttachedProcess, ShowsHowItEnded) {
  Child child({"sleep", "600"});
  AttachedProcess attached(child.pid());
  EXPECT_FALSE(attached.has_ended());
  child.kill_group();
  test::await("its end", [&] { return attached.has_ended(); });
  EXPECT_EQ(attached.exit().value().signal, SIGKILL);
}

}  // namespace
}  // namespace gpuqual::watch
