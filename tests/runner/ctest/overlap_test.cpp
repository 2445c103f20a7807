// The real ctest on the real test list, with a program that only notes when each test runs.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/model/check_spec.hpp"
#include "tests/runner/ctest/ctest_folder.hpp"

namespace gpuqual::test {
namespace {

constexpr const char* kNoteTaker = R"(#!/bin/sh
echo "+ $3" >>notes
sleep 0.15
echo "- $3" >>notes
)";

// On a 2xmi250, from a test's name alone.
struct Use {
  std::set<int> gpus;
  std::string mode;

  Use(const std::string& test, const std::string& package_check) {
    std::smatch parts;
    std::regex_match(test, parts, std::regex(R"(([\w.]+)(?:-xnack-(\w+))?(?:-gpu(\d))?)"));
    mode = parts[2];
    if (!parts[3].matched) {
      gpus = {0, 1, 2, 3};
      return;
    }
    const int gpu = std::stoi(parts[3]);
    gpus = {gpu, parts[1] == package_check ? gpu ^ 1 : gpu};
  }
};

struct Meetings {
  size_t tests = 0;
  size_t most_at_once = 0;
  Words on_a_gpu;
  Words of_modes_on_a_package;

  void note(const std::string& pair, const Use& one, const Use& other) {
    const bool modes_differ = !one.mode.empty() && !other.mode.empty() && one.mode != other.mode;
    for (const int gpu : one.gpus) {
      if (other.gpus.contains(gpu)) on_a_gpu.push_back(pair);
      if (modes_differ && other.gpus.contains(gpu ^ 1)) of_modes_on_a_package.push_back(pair);
    }
  }
};

class Overlap : public testing::Test {
 protected:
  // `removed` matches the properties that ctest is not to see.
  Meetings watch(const std::string& removed, const Words& options) const {
    const Scratch copy;
    copy.write("note", kNoteTaker);
    permissions(copy.path() / "note", std::filesystem::perms::owner_all);
    std::string list = checks_.folder.read("checks.cmake");
    list = std::regex_replace(list, std::regex(R"("[^"]*" "ctest-run")"), "./note run");
    copy.write("CTestTestfile.cmake", std::regex_replace(list, std::regex(removed), ""));

    const std::string package_check = first_check_of(Scope::kPackage);
    Words command = {CTEST_PROGRAM, "--test-dir", copy.path(), "-j16", "-FC", ".", "-R"};
    command.push_back("/(Runtime.Answers|Ras.NoUncorrectableErrors|" + package_check + "|" +
                      first_check_of(Scope::kTogether) + ")/");
    command.insert(command.end(), options.begin(), options.end());
    const Outcome outcome = execute(command);
    EXPECT_EQ(outcome.code, 0) << outcome.output;

    Meetings meetings;
    std::set<std::string> running;
    for (const std::string& line : split(copy.read("notes"), "\n")) {
      const std::string test = line.substr(2);
      if (running.erase(test) > 0) continue;
      for (const std::string& other : running) {
        meetings.note(join({test, other}), {test, package_check}, {other, package_check});
      }
      running.insert(test);
      ++meetings.tests;
      meetings.most_at_once = std::max(meetings.most_at_once, running.size());
    }
    EXPECT_EQ(meetings.tests, 8 + 4 + 8 + 2);
    return meetings;
  }

  std::string resource_file() const { return checks_.folder / "resources.json"; }

 private:
  std::string first_check_of(Scope scope) const {
    return std::find_if(
               build_.checks.begin(), build_.checks.end(),
               [&](const CheckSpec& check) { return check.scope == scope && !check.is_passive(); })
        ->name;
  }

  CtestFolder checks_{{"--virtual", "2xmi250"}};
  BuildDescription build_ = listed_build();
};

constexpr const char* kLockProperties = R"re("(RESOURCE_LOCK|RUN_SERIAL)" "[^"]*")re";

TEST_F(Overlap, TheResourceFileAloneFillsAllGpusAndKeepsTestsApart) {
  const Meetings meetings = watch(kLockProperties, {"--resource-spec-file", resource_file()});
  EXPECT_EQ(meetings.most_at_once, 4);
  EXPECT_THAT(meetings.on_a_gpu, testing::IsEmpty());
}

TEST_F(Overlap, WithoutItLocksDoTheSameAndKeepModesApart) {
  const Meetings meetings = watch("^$", {});
  EXPECT_EQ(meetings.most_at_once, 4);
  EXPECT_THAT(meetings.on_a_gpu, testing::IsEmpty());
  EXPECT_THAT(meetings.of_modes_on_a_package, testing::IsEmpty());
}

TEST_F(Overlap, WithNeitherTheyMeet) {
  const Meetings meetings = watch(kLockProperties, {});
  EXPECT_THAT(meetings.on_a_gpu, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(meetings.of_modes_on_a_package, testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace gpuqual::test
