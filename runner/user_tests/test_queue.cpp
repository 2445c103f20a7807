#include "runner/user_tests/test_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace gpuqual {
namespace {

bool excludes_others(const UserTest& test) { return test.runs_alone || test.needs_all_gpus; }

}  // namespace

TestQueue::TestQueue(const std::vector<UserTest>& tests, const std::vector<int>& gpus,
                     bool on_each_gpu)
    : tests_(tests), gpus_(gpus), on_each_gpu_(on_each_gpu), nodes_(tests.size()) {
  link_tests();
  form_groups();
  mark_cycles();
  passes_.resize(on_each_gpu ? gpus.size() : 1);
  for (size_t index = 0; index < passes_.size(); ++index) {
    Pass& pass = passes_[index];
    for (size_t test = 0; test < tests.size(); ++test) {
      pass.leaders_left.push_back(nodes_[test].leaders);
      if (nodes_[test].is_in_cycle) pass.blocked[test] = "its DEPENDS or fixtures form a circle";
      if (is_in_pass(test, index)) pass.waiting.push_back(test);
    }
    unfinished_ += pass.waiting.size();
  }
}

void TestQueue::link_tests() {
  using Index = std::map<std::string, std::vector<size_t>>;
  Index by_name;
  Index setups;
  Index users;
  for (size_t i = 0; i < tests_.size(); ++i) {
    by_name[tests_[i].name].push_back(i);
    for (const std::string& fixture : tests_[i].sets_up) setups[fixture].push_back(i);
    for (const std::string& fixture : tests_[i].needs_fixtures) users[fixture].push_back(i);
  }
  for (size_t i = 0; i < tests_.size(); ++i) {
    std::set<size_t> leaders;
    const auto follow = [&](Index& index, const std::vector<std::string>& names) {
      for (const std::string& name : names) leaders.insert(index[name].begin(), index[name].end());
    };
    follow(setups, tests_[i].needs_fixtures);
    for (const size_t setup : leaders) nodes_[setup].dependants.insert(i);
    follow(by_name, tests_[i].follows);
    follow(setups, tests_[i].cleans_up);
    follow(users, tests_[i].cleans_up);
    leaders.erase(i);
    for (const size_t leader : leaders) nodes_[leader].followers.push_back(i);
    nodes_[i].leaders = leaders.size();
  }
}

void TestQueue::form_groups() {
  std::vector<size_t> parents(nodes_.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](size_t test) {
    while (parents[test] != test) test = parents[test] = parents[parents[test]];
    return test;
  };
  for (size_t test = 0; test < nodes_.size(); ++test) {
    for (const size_t follower : nodes_[test].followers) {
      const size_t root = root_of(test);
      parents[root_of(follower)] = root;
    }
  }
  groups_.resize(nodes_.size());
  for (size_t test = 0; test < nodes_.size(); ++test) {
    nodes_[test].group = root_of(test);
    ++groups_[nodes_[test].group].size;
  }
}

// Whatever is left once all that can be ordered is taken away.
void TestQueue::mark_cycles() {
  std::vector<size_t> left;
  std::vector<size_t> ready;
  for (size_t test = 0; test < nodes_.size(); ++test) {
    left.push_back(nodes_[test].leaders);
    if (left.back() == 0) ready.push_back(test);
  }
  for (size_t next = 0; next < ready.size(); ++next) {
    for (const size_t follower : nodes_[ready[next]].followers) {
      if (--left[follower] == 0) ready.push_back(follower);
    }
  }
  for (size_t test = 0; test < nodes_.size(); ++test) nodes_[test].is_in_cycle = left[test] > 0;
}

// A test of all GPUs runs once, unless its group needs it each time.
bool TestQueue::is_in_pass(size_t test, size_t pass) const {
  return pass == 0 || !tests_[test].needs_all_gpus || groups_[nodes_[test].group].size > 1;
}

std::vector<std::pair<size_t, std::optional<int>>> TestQueue::planned() const {
  std::vector<std::pair<size_t, std::optional<int>>> turns;
  for (size_t test = 0; test < tests_.size(); ++test) {
    const bool has_gpu = on_each_gpu_ && (!tests_[test].needs_all_gpus || gpus_.size() == 1);
    for (size_t pass = 0; pass < passes_.size() && is_in_pass(test, pass); ++pass) {
      turns.emplace_back(test, has_gpu ? std::optional(gpus_[pass]) : std::nullopt);
    }
  }
  return turns;
}

bool TestQueue::can_start(size_t test, size_t pass, int gpu) const {
  if (passes_[pass].leaders_left[test] > 0 && !nodes_[test].is_in_cycle) return false;
  if (groups_[nodes_[test].group].pass.value_or(pass) != pass) return false;
  if (excludes_others(tests_[test]) && running_ > 0) return false;
  const auto tie = on_each_gpu_ ? tied_.end() : tied_.find(test);
  if (tie != tied_.end() && tie->second != gpu && !retired_.contains(tie->second)) return false;
  return std::ranges::none_of(tests_[test].locks,
                              [&](const std::string& lock) { return held_locks_.contains(lock); });
}

std::optional<TestTurn> TestQueue::take(int gpu) {
  if (one_runs_alone_ || found_nothing_.contains(gpu)) return std::nullopt;
  const size_t index = on_each_gpu_ ? std::ranges::find(gpus_, gpu) - gpus_.begin() : 0;
  Pass& pass = passes_.at(index);
  const auto next =
      std::ranges::find_if(pass.waiting, [&](size_t test) { return can_start(test, index, gpu); });
  if (next == pass.waiting.end()) {
    found_nothing_.insert(gpu);
    return std::nullopt;
  }
  TestTurn turn{*next, index};
  pass.waiting.erase(next);
  if (pass.blocked.contains(turn.test)) turn.blocked = pass.blocked.at(turn.test);
  Group& group = groups_[nodes_[turn.test].group];
  if (!group.pass) group = {group.size, index, group.size};
  const UserTest& test = tests_[turn.test];
  held_locks_.insert(test.locks.begin(), test.locks.end());
  one_runs_alone_ = excludes_others(test);
  ++running_;
  return turn;
}

void TestQueue::finish(const TestTurn& turn, Status status) {
  const UserTest& test = tests_[turn.test];
  const Node& node = nodes_[turn.test];
  Pass& pass = passes_[turn.pass];
  for (const size_t follower : node.followers) {
    --pass.leaders_left[follower];
    if (status < Status::kBlocked || !node.dependants.contains(follower)) continue;
    pass.blocked.try_emplace(follower,
                             fmt::format("{}, which sets up its fixture, did not pass", test.name));
  }
  if (Group& group = groups_[node.group]; --group.left == 0) group.pass.reset();
  for (const std::string& lock : test.locks) held_locks_.erase(lock);
  one_runs_alone_ = false;
  --running_;
  --unfinished_;
  found_nothing_.clear();
}

void TestQueue::retire(int gpu) {
  if (retired_.insert(gpu).second) found_nothing_.clear();
}

}  // namespace gpuqual
