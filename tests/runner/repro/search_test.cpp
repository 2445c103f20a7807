// The search and its conclusions, against simulated failures.

#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "runner/repro/assessment.hpp"
#include "runner/repro/hunt.hpp"

namespace gpuqual::repro {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Model = std::function<Status(const Conditions&)>;

Status hang_if(bool hangs) { return hangs ? Status::kHang : Status::kPass; }

bool is_on_after_idle(const Conditions& conditions) {
  return conditions.xnack == Xnack::kOn && conditions.idle >= 4s;
}

Hunt simulate(const Model& model, int gpus = 1, size_t most_trials = 120) {
  Subject subject{.modes = {Xnack::kOff, Xnack::kOn},
                  .gaps = {0s, 6s},
                  .long_gap = 32s,
                  .varies_sdma = true,
                  .varies_serialization = true};
  Hunt hunt{.request = {.command = {"train", "it's"}}};
  if (gpus == 1) subject.gpus.clear();
  for (int index = 0; index < gpus; ++index) {
    subject.gpus.emplace_back(index);
    hunt.gpus.push_back(
        {.index = index, .gfx = "gfx90a", .unique_id = "a" + std::to_string(index)});
  }
  hunt.node.gpus = hunt.gpus;
  hunt.subjects = {subject};
  while (const auto next = next_trial(hunt.subjects, hunt.trials)) {
    if (hunt.trials.size() == most_trials) {
      hunt.cut_short = "out of trials";
      break;
    }
    const Status status = model(*next);
    hunt.trials.push_back(
        {*next, status, "why", next->idle + (status == Status::kHang ? 10s : 2s), 1s});
  }
  return hunt;
}

std::vector<Factor> needs_of(const Hunt& hunt) {
  const auto assessment = assess(hunt.subjects, hunt.trials);
  return assessment ? assessment->needs() : std::vector<Factor>();
}

// Not std::bernoulli_distribution, whose draws differ between libraries.
bool happens(std::mt19937& random, double chance) {
  return random() < chance * std::mt19937::max();
}

TEST(ExactTest, GivesTheHypergeometricTail) {
  EXPECT_NEAR(chance_of_split({4, 4}, {0, 5}), 1.0 / 126, 1e-12);
  EXPECT_NEAR(chance_of_split({7, 10}, {0, 10}), 120.0 / 77520, 1e-12);
  EXPECT_NEAR(chance_of_split({3, 4}, {1, 4}), 17.0 / 70, 1e-12);
  EXPECT_NEAR(chance_of_split({0, 4}, {4, 4}), 1, 1e-12);
  EXPECT_NEAR(chance_of_split({1, 1}, {0, 0}), 1, 1e-12);
}

TEST(Search, IsolatesXnackAfterIdleWithFewHangs) {
  const Hunt hunt =
      simulate([](const Conditions& c) { return hang_if(is_on_after_idle(c) && !c.sdma_off); });
  EXPECT_FALSE(hunt.cut_short);
  EXPECT_EQ(exit_code(hunt), 1);
  EXPECT_THAT(
      conclusion_text(hunt),
      AllOf(HasSubstr("4 of 4 with XNACK on after 6 s idle; 0 of "),
            HasSubstr("Isolated: XNACK on, after idle\n"), HasSubstr("but SDMA off: never failed"),
            HasSubstr(
                "Workaround: HSA_ENABLE_SDMA=0 (0 of 5 failed with it)\n        or: HSA_XNACK=0"),
            Not(HasSubstr("AMD_SERIALIZE")), HasSubstr("but serialisation: still fails"),
            HasSubstr("0 of 2  but after 3 s idle"), HasSubstr("1 of 1  but after 4.5 s idle"),
            HasSubstr("sleep 6 && env HSA_XNACK=1 train 'it'\\''s'\n")));
  const auto hung = [](const Trial& trial) { return trial.status == Status::kHang; };
  EXPECT_LE(std::count_if(hunt.trials.begin(), hunt.trials.end(), hung), 6);
}

TEST(Search, DropsConditionsThatWereOnlyThereWhenItFirstFailed) {
  int trials = 0;
  const Hunt hunt =
      simulate([&](const Conditions& c) { return hang_if(++trials > 4 && c.idle > 0s); });
  EXPECT_THAT(needs_of(hunt), ElementsAre(Factor::kIdle));
  EXPECT_EQ(assess(hunt.subjects, hunt.trials)->smallest.xnack, Xnack::kOff);
}

TEST(Search, FindsTheOneGpuOfEight) {
  const Hunt hunt =
      simulate([](const Conditions& c) { return hang_if(c.gpu.value_or(5) == 5); }, 8);
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("Isolated: GPU 5\n"), HasSubstr("GPU 6, GPU 7: never failed"),
                    HasSubstr("ROCR_VISIBLE_DEVICES=GPU-a5 train")));
}

TEST(Search, FindsWhatNeedsAnUnusualSetting) {
  EXPECT_THAT(needs_of(simulate([](const Conditions& c) { return hang_if(c.sdma_off); })),
              ElementsAre(Factor::kSdma));
  EXPECT_THAT(conclusion_text(simulate([](const Conditions& c) { return hang_if(c.idle > 20s); })),
              HasSubstr(" after 32 s idle; 0 of "));
}

TEST(Search, ClaimsNothingOfAFailureThatNeedsNothing) {
  const Hunt hunt = simulate([](const Conditions&) { return Status::kHang; }, 2);
  EXPECT_FALSE(hunt.cut_short);
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("it needs none of the conditions"), HasSubstr("longer --timeout"),
                    Not(HasSubstr("ROCR_VISIBLE_DEVICES"))));
}

TEST(Search, ClaimsNothingOfAFailureThatPassesWithTime) {
  for (int lasts = 1; lasts < 12; ++lasts) {
    int trials = 0;
    EXPECT_THAT(needs_of(simulate([&](const Conditions&) { return hang_if(++trials <= lasts); })),
                IsEmpty())
        << lasts;
  }
}

TEST(Search, KeepsLookingForWhatItNeverSees) {
  const Hunt hunt = simulate([](const Conditions&) { return Status::kPass; });
  EXPECT_EQ(exit_code(hunt), 0);
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("Not reproduced: 0 of 120"), HasSubstr("Stopped early")));
}

TEST(Search, HasNoAnswerUntilEveryConditionWasTried) {
  const auto passes = [](const Conditions&) { return Status::kPass; };
  const Hunt short_hunt = simulate(passes, 1, 1);
  EXPECT_EQ(exit_code(short_hunt), 3);
  EXPECT_THAT(conclusion_text(short_hunt),
              AllOf(HasSubstr("No answer: 0 of 1 failed"), HasSubstr("XNACK on was never tried"),
                    HasSubstr("6 s of idle was never tried"), Not(HasSubstr("Not reproduced"))));
  const Hunt nearly = simulate(passes, 1, 9);
  EXPECT_EQ(exit_code(nearly), 3);
  EXPECT_THAT(conclusion_text(nearly), HasSubstr("XNACK on, after 32 s idle' was never tried"));
  Hunt whole = simulate(passes, 1, 10);
  EXPECT_EQ(exit_code(whole), 0);
  whole.unfinished = Trial{.message = "it went on"};
  EXPECT_EQ(exit_code(whole), 3);
  EXPECT_THAT(conclusion_text(whole),
              HasSubstr("Trial 11 (no added idle) never ended: it went on"));
}

TEST(Search, LacksAModeThatIsBlockedButNotOneThatTheGpuDoesNotHave) {
  for (const auto& [status, code] : {std::pair{Status::kBlocked, 3}, {Status::kSkip, 0}}) {
    const auto model = [status = status](const Conditions& c) {
      return c.xnack == Xnack::kOn ? status : Status::kPass;
    };
    EXPECT_EQ(exit_code(simulate(model, 1, 20)), code);
  }
}

TEST(Search, DoesNotClearTheIdleTimeInsideACommand) {
  Hunt hunt = simulate([](const Conditions& c) { return hang_if(c.xnack == Xnack::kOn); });
  for (Trial& trial : hunt.trials) trial.idle_inside = trial.passed() ? 1s : 30s;
  EXPECT_THAT(conclusion_text(hunt), Not(HasSubstr("not ruled out")));
  hunt.trials.front().idle_inside = 6s;
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("Isolated: XNACK on\nIdle time is not ruled out"),
                    HasSubstr("idle for up to 6.0 s"), Not(HasSubstr("no idle"))));
}

TEST(Search, ClaimsNothingBeforeTheCountsAllowIt) {
  const Hunt hunt =
      simulate([](const Conditions& c) { return hang_if(is_on_after_idle(c)); }, 1, 9);
  EXPECT_EQ(exit_code(hunt), 1);
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("too few trials"), Not(HasSubstr("Isolated"))));
}

TEST(Search, LeadsWithWhatIsLikelyAndOffersWhatWorked) {
  Hunt hunt = simulate([](const Conditions&) { return Status::kPass; }, 1, 0);
  hunt.request.run.command = "gpuqual repro -- <b>";
  for (int round = 0; round < 13; ++round) {
    hunt.trials.push_back({{.gpu = 0, .xnack = Xnack::kOn}, hang_if(round < 5), "<why>"});
    hunt.trials.push_back({{.gpu = 0, .xnack = Xnack::kOff}});
    hunt.trials.push_back({{.gpu = 0, .xnack = Xnack::kOn, .sdma_off = true}});
  }
  EXPECT_THAT(conclusion_text(hunt),
              AllOf(HasSubstr("<why>\nProbably: XNACK on (p = 0.02), SDMA on (p = 0.02); too few"),
                    HasSubstr("Workaround: HSA_ENABLE_SDMA=0 (0 of 13 failed with it)"),
                    Not(HasSubstr("Isolated"))));
  std::ostringstream page;
  write_conclusion_page(hunt, page);
  EXPECT_THAT(page.str(), AllOf(HasSubstr("REPRODUCED"), HasSubstr("HSA_ENABLE_SDMA=0"),
                                HasSubstr("&#60;why&#62;"), Not(HasSubstr("<why>"))));

  hunt.trials.back().status = Status::kHang;
  EXPECT_THAT(conclusion_text(hunt), Not(HasSubstr("HSA_ENABLE_SDMA=0 (")));
}

TEST(Search, CountsNeitherBlockedTrialsNorOtherFailuresAsPasses) {
  for (const Status other : {Status::kBlocked, Status::kSkip, Status::kCrash}) {
    const Hunt hunt = simulate(
        [&](const Conditions& c) { return c.xnack == Xnack::kOn ? other : Status::kHang; });
    EXPECT_FALSE(hunt.cut_short);
    EXPECT_THAT(conclusion_text(hunt), AllOf(HasSubstr("0 of 0  but XNACK on: could not be tried"),
                                             HasSubstr("2 trials not counted")));
  }
  const Hunt nothing_ran = simulate([](const Conditions&) { return Status::kBlocked; });
  EXPECT_FALSE(nothing_ran.cut_short);
  EXPECT_EQ(exit_code(nothing_ran), 3);
}

TEST(Search, OutweighsOneStrayFailure) {
  for (int stray = 1; stray < 25; ++stray) {
    int trials = 0;
    const Hunt hunt = simulate(
        [&](const Conditions& c) { return hang_if(++trials == stray || is_on_after_idle(c)); });
    EXPECT_THAT(needs_of(hunt), ElementsAre(Factor::kXnack, Factor::kIdle))
        << stray << conclusion_text(hunt);
  }
}

TEST(Search, IsolatesAnIntermittentFailure) {
  std::mt19937 random(1);
  int isolated = 0;
  for (int hunt = 0; hunt < 100; ++hunt) {
    const auto model = [&](const Conditions& c) {
      return hang_if(is_on_after_idle(c) && happens(random, 0.5));
    };
    isolated += needs_of(simulate(model)) == std::vector{Factor::kXnack, Factor::kIdle};
  }
  std::cout << "isolated in " << isolated << " of 100 hunts\n";
  EXPECT_GE(isolated, 95);
}

TEST(Search, SeldomBlamesAFactorForChance) {
  std::mt19937 random(2);
  int blamed = 0;
  for (int hunt = 0; hunt < 600; ++hunt) {
    const double rate = 0.1 + 0.2 * (hunt % 3);
    blamed += !needs_of(simulate([&](const Conditions&) {
                 return hang_if(happens(random, rate));
               })).empty();
  }
  std::cout << "blamed a factor in " << blamed << " of 600 hunts\n";
  EXPECT_LE(blamed, 30);
}

TEST(Watchdog, IsShortenedOnlyForConditionsThatHaveHungUnderTheFullOne) {
  const Conditions hanging{.xnack = Xnack::kOn, .idle = 6s};
  Trials trials = {{hanging, Status::kHang}};
  EXPECT_EQ(shortened_watchdog(30s, hanging, trials), 30s);
  trials.push_back({.longest_silence = 100ms});
  EXPECT_EQ(shortened_watchdog(30s, hanging, trials), 5s);
  EXPECT_EQ(shortened_watchdog(30s, {.xnack = Xnack::kOn, .serialized = true}, trials), 30s);
  trials.push_back({.longest_silence = 3s});
  EXPECT_EQ(shortened_watchdog(30s, hanging, trials), 12s);
  trials.push_back({.longest_silence = 20s});
  EXPECT_EQ(shortened_watchdog(30s, hanging, trials), 30s);
}

}  // namespace
}  // namespace gpuqual::repro
