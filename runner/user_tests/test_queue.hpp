// Decides which test a free GPU takes next, under one condition: by fixtures, DEPENDS and locks.
#pragma once

#include <list>
#include <map>
#include <set>

#include "core/model/result.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

// One run of one test.
struct TestTurn {
  size_t test = 0;                     // its index
  size_t pass = 0;                     // the place of its GPU among those named, if each runs it
  std::optional<std::string> blocked;  // why it must not start
};

// Tests that fixtures or DEPENDS tie together are a group. Where each GPU runs every test, a group
// goes through on one GPU before another begins it, so no test ever runs twice at once.
class TestQueue {
 public:
  // `tests` must outlive the queue.
  TestQueue(const std::vector<UserTest>& tests, const std::vector<int>& gpus, bool on_each_gpu);

  // The test and, if it has one, the GPU of every turn.
  std::vector<std::pair<size_t, std::optional<int>>> planned() const;

  // Where any GPU will do, this test waits for that one.
  void tie_to_gpu(size_t test, int gpu) { tied_[test] = gpu; }

  // None if nothing can start on that GPU now.
  std::optional<TestTurn> take(int gpu);
  void finish(const TestTurn& turn, Status status);
  // The GPU takes no more, so no test waits for it.
  void retire(int gpu);

  bool is_done() const { return unfinished_ == 0; }

 private:
  struct Node {
    std::vector<size_t> followers;
    std::set<size_t> dependants;  // the followers that need it to succeed
    size_t leaders = 0;
    size_t group = 0;
    bool is_in_cycle = false;
  };
  struct Pass {
    std::list<size_t> waiting;
    std::vector<size_t> leaders_left;
    std::map<size_t, std::string> blocked;
  };
  struct Group {
    size_t size = 0;
    std::optional<size_t> pass;  // that has begun it
    size_t left = 0;             // in that pass
  };

  void link_tests();
  void form_groups();
  void mark_cycles();
  bool is_in_pass(size_t test, size_t pass) const;
  bool can_start(size_t test, size_t pass, int gpu) const;

  const std::vector<UserTest>& tests_;
  std::vector<int> gpus_;
  bool on_each_gpu_;
  std::vector<Node> nodes_;
  std::vector<Group> groups_;
  std::vector<Pass> passes_;
  std::map<size_t, int> tied_;
  std::set<int> retired_;
  std::set<int> found_nothing_;  // since anything last changed
  std::set<std::string> held_locks_;
  size_t running_ = 0;
  bool one_runs_alone_ = false;
  size_t unfinished_ = 0;
};

}  // namespace gpuqual
