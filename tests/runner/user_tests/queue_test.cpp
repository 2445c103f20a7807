// The order in which free GPUs take tests.
#include <gmock/gmock.h>

#include <random>

#include "runner/user_tests/test_queue.hpp"

namespace gpuqual::test {
namespace {

TEST(TestQueue, AFailedSetupBlocksItsDependantsAndCleanupStillRuns) {
  const std::vector<UserTest> tests = {{.name = "clean", .cleans_up = {"db"}},
                                       {.name = "use", .needs_fixtures = {"db"}},
                                       {.name = "set", .sets_up = {"db"}},
                                       {.name = "later", .follows = {"set"}}};
  TestQueue queue(tests, {0}, true);
  std::vector<std::string> order;
  while (const auto turn = queue.take(0)) {
    order.push_back(tests[turn->test].name + (turn->blocked ? " blocked" : ""));
    queue.finish(*turn, turn->blocked ? Status::kBlocked : Status::kFail);
  }
  EXPECT_THAT(order, testing::ElementsAre("set", "use blocked", "clean", "later"));
  EXPECT_TRUE(queue.is_done());
}

TEST(TestQueue, ACircleIsBlockedAndDoesNotWaitForEver) {
  const std::vector<UserTest> tests = {{.name = "a", .follows = {"b"}},
                                       {.name = "b", .follows = {"a"}}};
  TestQueue queue(tests, {0}, true);
  while (const auto turn = queue.take(0)) {
    EXPECT_TRUE(turn->blocked);
    queue.finish(*turn, Status::kBlocked);
  }
  EXPECT_TRUE(queue.is_done());
}

TEST(TestQueue, ATiedTestWaitsForItsGpuUnlessThatIsLost) {
  const std::vector<UserTest> tests = {{.name = "a"}};
  TestQueue queue(tests, {0, 1}, false);
  queue.tie_to_gpu(0, 1);
  EXPECT_FALSE(queue.take(0));
  queue.retire(1);
  EXPECT_TRUE(queue.take(0));
}

std::vector<UserTest> tangled_tests(std::mt19937& random) {
  std::vector<UserTest> tests = {{.name = "set", .sets_up = {"f"}},
                                 {.name = "clean", .cleans_up = {"f"}}};
  for (int i = 0; i < 12; ++i) {
    UserTest test{.name = std::to_string(i),
                  .runs_alone = random() % 8 == 0,
                  .needs_all_gpus = random() % 8 == 0};
    if (random() % 3 == 0) test.locks = {"port"};
    if (random() % 4 == 0) test.needs_fixtures = {"f"};
    if (random() % 4 == 0 && i > 0) test.follows = {std::to_string(random() % i)};
    tests.push_back(test);
  }
  return tests;
}

TEST(TestQueue, KeepsEveryRuleWhateverEndsFirst) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<UserTest> tests = tangled_tests(random);
    TestQueue queue(tests, {0, 1, 2}, seed % 2 == 0);
    std::map<int, TestTurn> running;
    std::set<std::pair<std::string, size_t>> done;
    std::optional<size_t> fixture_is_up_for;
    while (!queue.is_done()) {
      for (const int gpu : {0, 1, 2}) {
        const auto turn = running.contains(gpu) ? std::nullopt : queue.take(gpu);
        if (!turn) continue;
        const UserTest& test = tests[turn->test];
        for (const auto& [other_gpu, other_turn] : running) {
          const UserTest& other = tests[other_turn.test];
          EXPECT_NE(other.name, test.name);
          EXPECT_TRUE(test.locks.empty() || other.locks.empty());
          EXPECT_FALSE(test.runs_alone || test.needs_all_gpus);
          EXPECT_FALSE(other.runs_alone || other.needs_all_gpus);
          EXPECT_FALSE(test.name == "clean" && !other.needs_fixtures.empty());
        }
        for (const std::string& earlier : test.follows)
          EXPECT_TRUE(done.contains({earlier, turn->pass}));
        EXPECT_TRUE(test.needs_fixtures.empty() || fixture_is_up_for == turn->pass);
        EXPECT_FALSE(test.name == "set" && fixture_is_up_for);
        running[gpu] = *turn;
      }
      ASSERT_FALSE(running.empty());
      const auto ending = std::next(running.begin(), static_cast<int>(random() % running.size()));
      const TestTurn turn = running.extract(ending).mapped();
      EXPECT_TRUE(done.emplace(tests[turn.test].name, turn.pass).second);
      if (turn.test < 2)
        fixture_is_up_for = turn.test == 0 ? std::optional(turn.pass) : std::nullopt;
      queue.finish(turn, Status::kPass);
    }
    EXPECT_EQ(done.size(), queue.planned().size());
  }
}

}  // namespace
}  // namespace gpuqual::test
