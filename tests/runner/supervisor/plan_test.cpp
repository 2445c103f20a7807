// Options, the choice of checks, and what runs beside what.
#include "runner/supervisor/plan.hpp"

#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/model/run_options.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;

TEST(Options, Durations) {
  for (const auto& [text, seconds] : std::map<std::string, double>{{"90", 90},
                                                                   {"1.5s", 1.5},
                                                                   {"200ms", 0.2},
                                                                   {"10 MIN", 600},
                                                                   {"1h30m", 5400},
                                                                   {"1d", 86400}}) {
    EXPECT_DOUBLE_EQ(parse_duration(text).count(), seconds) << text;
  }
  for (const char* text : {"", "h", "-1s", "5x", "1e3", "1,5s", "nan", "99999999d"}) {
    EXPECT_THROW(parse_duration(text), std::invalid_argument) << text;
  }
}

TEST(Options, GpuLists) {
  EXPECT_THAT(parse_gpu_list("0, 2-4,0000:C3:00.0"),
              ElementsAre("0", "2", "3", "4", "0000:C3:00.0"));
  EXPECT_THROW(parse_gpu_list(" ,"), std::invalid_argument);
}

TEST(Options, NamesInAnyLetterCase) {
  EXPECT_EQ(parse_level("Standard"), Level::kStandard);
  EXPECT_EQ(parse_xnack("ON"), Xnack::kOn);
  EXPECT_THROW(parse_seed("-1"), std::invalid_argument);
}

std::string selected(Level level, const std::string& filter) try {
  const std::vector<CheckSpec> checks = {{.level = Level::kHealth, .name = "Node.Here"},
                                         {.name = "Copy.Pinned"},
                                         {.name = "Copy.Pageable"},
                                         {.level = Level::kStandard, .name = "Conv.Direct"}};
  return join(texts_of(require_checks(checks, level, filter), &CheckSpec::name), " ");
} catch (const std::invalid_argument& error) {
  return error.what();
}

TEST(Selection, ALevelIncludesThoseBelowIt) {
  EXPECT_EQ(selected(Level::kHealth, ""), "Node.Here");
  EXPECT_EQ(selected(Level::kQuick, ""), "Node.Here Copy.Pinned Copy.Pageable");
}

TEST(Selection, Filters) {
  EXPECT_EQ(selected(Level::kSoak, "co*,-*.Pinned"), "Copy.Pageable Conv.Direct");
  EXPECT_EQ(selected(Level::kSoak, "Node.*:Conv.*-Conv.D*"), "Node.Here");
  EXPECT_EQ(selected(Level::kSoak, "-copy,-node"), "Conv.Direct");
  EXPECT_EQ(selected(Level::kHealth, "-Conv"), "Node.Here");
}

TEST(Selection, APatternThatMatchesNothingIsAnErrorWithASuggestion) {
  for (const auto& [filter, error] : TextMap{{"Node,Conv.*", "'Conv.*' needs level standard"},
                                             {"Node,Cpoy", "did you mean 'Copy'?"},
                                             {"Node,Cpoy.*", "did you mean 'Copy.*'?"},
                                             {"Copy.Pined,Node", "did you mean 'Copy.Pinned'?"},
                                             {"-Copy.Pined", "did you mean 'Copy.Pinned'?"},
                                             {"Copy,-Copy", "'Copy,-Copy' selects no check"}}) {
    EXPECT_THAT(selected(Level::kQuick, filter), testing::HasSubstr(error));
  }
}

// A line for each phase: "0/off:A,B 1/off:A,B".
std::vector<std::string> outline(const std::vector<CheckSpec>& checks,
                                 const std::vector<Xnack>& modes,
                                 const std::string& gfx = "gfx90a") {
  const std::vector<Gpu> gpus = {{.index = 0, .gfx = gfx, .package = "a"},
                                 {.index = 1, .gfx = gfx, .package = "a"},
                                 {.index = 2, .gfx = gfx, .package = "b"}};
  std::vector<std::string> lines;
  for (const Phase& phase : make_plan(checks, gpus, modes)) {
    std::string line;
    for (const Job& job : phase) {
      line += job.gpu ? " " + std::to_string(*job.gpu) : " node";
      if (job.xnack) line += std::string("/") + to_string(*job.xnack);
      for (const CheckSpec& check : job.checks) line += ":" + check.name;
    }
    lines.push_back(trimmed(line));
  }
  return lines;
}

TEST(Plan, GpusRunSideBySideAndModesInTurn) {
  const std::vector<CheckSpec> checks = {{.name = "A"},
                                         {.only_xnack = Xnack::kOn, .name = "X"},
                                         {.runtime = Runtime::kNever, .name = "P"}};
  EXPECT_THAT(outline(checks, {Xnack::kOff, Xnack::kOn}),
              ElementsAre("0:P 1:P 2:P", "0/off:A 1/off:A 2/off:A", "0/on:A:X 1/on:A:X 2/on:A:X"));
  EXPECT_EQ(outline(checks, {Xnack::kOff}).back(), "0/off:A:X 1/off:A:X 2/off:A:X");
}

TEST(Plan, ACheckGetsItsPackageOrTheNodeAlone) {
  EXPECT_THAT(outline({{.scope = Scope::kPackage, .name = "K"},
                       {.scope = Scope::kTogether, .name = "T"},
                       {.scope = Scope::kNode, .name = "N"}},
                      {Xnack::kOn}),
              ElementsAre("0/on:K 2/on:K", "1/on:K", "0/on:T 1/on:T 2/on:T", "node/on:N"));
}

TEST(Plan, APassiveCheckRunsOnTheFirstChosenPartitionOfEachDevice) {
  const std::vector<Gpu> gpus = {{.index = 2, .pci = "0000:05:00.2", .partition = 2},
                                 {.index = 3, .pci = "0000:05:00.3", .partition = 3},
                                 {.index = 8, .pci = "0000:25:00.0"}};
  const auto plan = make_plan({{.runtime = Runtime::kNever}, {}}, gpus, {Xnack::kOff});
  ASSERT_EQ(plan.size(), 2);
  EXPECT_THAT(plan[0], ElementsAre(testing::Field(&Job::gpu, 2), testing::Field(&Job::gpu, 8)));
  EXPECT_EQ(plan[1].size(), 3);
}

TEST(Plan, ThePartitionsOfADeviceTakeTurnsAtItsMemory) {
  const std::vector<CheckSpec> checks = {{.alone_on_device = true, .name = "B"}, {.name = "A"}};
  EXPECT_THAT(outline(checks, {Xnack::kOff}), ElementsAre("0/off:B:A 1/off:B:A 2/off:B:A"));

  const std::vector<Gpu> gpus = {{.index = 0, .pci = "0000:05:00.0"},
                                 {.index = 1, .pci = "0000:05:00.1", .partition = 1},
                                 {.index = 2, .pci = "0000:25:00.0"},
                                 {.index = 3, .pci = "0000:25:00.1", .partition = 1}};
  std::vector<std::string> phases;
  for (const Phase& phase : make_plan(checks, gpus, {Xnack::kOff})) {
    phases.emplace_back();
    for (const Case& which : cases_of({phase}))
      phases.back() += which.check + std::to_string(*which.gpu);
  }
  EXPECT_THAT(phases, ElementsAre("A0A1A2A3", "B0B2", "B1B3"));
}

TEST(Plan, NvidiaHasNoModes) {
  EXPECT_THAT(outline({{.name = "A"}}, {Xnack::kOff, Xnack::kOn}, "sm_90"),
              ElementsAre("0:A 1:A 2:A"));
}

}  // namespace
}  // namespace gpuqual::test
