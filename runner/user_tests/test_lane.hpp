// Runs the user's tests on one GPU, one after another. A hang or crash costs one test: the process
// is ended, the evidence is kept, and the rest go on if the GPU still answers.
#pragma once

#include "runner/supervisor/stacks.hpp"
#include "runner/user_tests/gpu_probe.hpp"
#include "runner/user_tests/test_environment.hpp"
#include "runner/user_tests/test_process.hpp"
#include "runner/user_tests/test_queue.hpp"

namespace gpuqual {

// What the lanes share while they run all tests in one mode and under one condition.
struct TestStage {
  const std::vector<UserTest>& tests;
  std::optional<Xnack> xnack;
  Condition condition;
  TestQueue queue;
  std::optional<NotRun> obstacle;     // that keeps every test from running
  std::map<size_t, int> measured_on;  // by test, the GPU on which it gave figures
  Seconds longest_silence{};
  // The turns that a resumed run repeats for their fixtures: the test, and its GPU if it has one.
  std::set<std::pair<size_t, std::optional<int>>> repeated;
};

// Why no test can start on this GPU, if none can.
std::optional<std::string> why_unusable(int gpu, RunContext& context);

class TestLane {
 public:
  TestLane(int gpu, TestStage& stage, RunContext& context)
      : gpu_(gpu), stage_(stage), context_(context) {}

  // Call often. Never blocks.
  void advance();

  // What advance() would read from.
  std::vector<LineStream*> streams();
  // Whether its process is about to be gone, of which no stream will tell.
  bool is_ending() const;

 private:
  enum class State { kFree, kProbingFirst, kIdling, kRunning, kEnding, kProbingAfter };

  struct Current {
    TestTurn turn;
    std::vector<int> gpus;
    Result result;
    double began = 0;         // by the recorder's clock, before the idle gap
    Clock::time_point since;  // when it came into the present state
    bool is_quiet = false;    // no sensor is read, so that none wakes the GPU
    std::map<std::string, RasWatch::Mark> ras_marks;  // by device
    int switch_mark = 0;
    std::vector<ThreadState> threads;  // of a hang
    bool is_held = false;              // left alive for a debugger
  };

  const UserTest& test() const { return stage_.tests[current_.turn.test]; }
  std::vector<Gpu> gpus() const;
  void enter(State state);

  // Each returns whether the state has changed.
  bool take_turn();
  bool probe_suspects();
  bool begin();
  bool launch();
  bool watch();
  bool conclude();

  std::optional<NotRun> obstacle();
  bool keep_stacks_of_hang();
  void set_quiet(bool quiet);
  void give_up(const NotRun& why);
  void add_surroundings(Result& result);
  void record();

  int gpu_;
  TestStage& stage_;
  RunContext& context_;
  State state_ = State::kFree;
  Current current_;
  std::unique_ptr<TestProcess> process_;
  std::unique_ptr<GpuProbe> probe_;
  std::optional<StackReader> stacks_;  // of a hung test, which lives until they are read
};

}  // namespace gpuqual
