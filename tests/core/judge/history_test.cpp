#include <gmock/gmock.h>

#include <cstdlib>

#include "core/base/text.hpp"
#include "tests/core/judge/made_history.hpp"

namespace gpuqual::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// For many more seeds, and fresh ones: see docs/history.md.
unsigned history_setting(const char* name, unsigned usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : static_cast<unsigned>(parse_number(text).value());
}

std::vector<unsigned> history_seeds(unsigned usual_count) {
  std::vector<unsigned> seeds(history_setting("GPUQUAL_HISTORY_SEEDS", usual_count));
  unsigned next = history_setting("GPUQUAL_HISTORY_FIRST_SEED", 1);
  for (unsigned& seed : seeds) seed = next++;
  return seeds;
}

void three_troubles(GpuNight& gpu) {
  gpu.swap_cards(15, "C11", "C22");
  gpu.swap_cards(12, "C30", "C03");
  if (gpu.serial == "C11") gpu.speed = 0.91;
  if (gpu.host == 3 && gpu.slot == 0) gpu.link_speed = 0.5;
  if (gpu.serial == "C42") gpu.speed = std::pow(0.997, gpu.night);
}

TEST(History, FindsTheSlowCardThatMovedTheBadSlotAndTheDecline) {
  for (const unsigned seed : history_seeds(5)) {
    EXPECT_THAT(MadeHistory({.hosts = 10, .slots = 8, .seed = seed}, three_troubles).findings(),
                UnorderedElementsAre("follows-card: Card C11 in n2, slot 2 (0000:23:00.0)",
                                     "stays-with-slot: n3, slot 0 (0000:03:00.0)",
                                     "decline: Card C42 in n4, slot 2 (0000:23:00.0)"))
        << "seed " << seed;
  }
}

TEST(History, FindsNothingInHealthyFleets) {
  const auto ordinary_life = [](GpuNight& gpu) {
    gpu.swap_cards(4, "C00", "C11");
    gpu.swap_cards(29, "C01", "C10");
    if (gpu.night > 10 + gpu.host) gpu.driver = "6.10.5";
  };
  for (const unsigned seed : history_seeds(4)) {
    for (const FleetShape& shape : {FleetShape{10, 8, 30, 5, seed}, FleetShape{10, 8, 5, 5, seed},
                                    FleetShape{1, 8, 90, 5, seed}, FleetShape{2, 2, 30, 5, seed}}) {
      const MadeHistory::Story story = ordinary_life;
      MadeHistory fleet(shape, story);
      for (const history::Trouble& trouble : fleet.ask().troubles) {
        ADD_FAILURE() << fmt::format("seed {}, {} hosts, {} nights: {}: {}", seed, shape.hosts,
                                     shape.nights, subject_of(trouble), trouble.message);
      }
    }
  }
}

TEST(History, AnswersForOneCardOrHostAndClearsTheCardsOfABadSlot) {
  MadeHistory fleet({.hosts = 10}, three_troubles);
  EXPECT_THAT(fleet.findings({.card = " c11 "}), ElementsAre(StartsWith("follows-card")));
  EXPECT_THAT(fleet.findings({.card = "C22"}), IsEmpty());
  EXPECT_THAT(fleet.findings({.hosts = {"N4.example"}}), ElementsAre(StartsWith("decline")));
  EXPECT_THAT(fleet.findings({.card = "C30"}), ElementsAre(StartsWith("stays-with-slot")));
  EXPECT_EQ(fleet.ask({.card = "C30"}).cards.at(0).standing, history::Standing::kNothingFound);
  EXPECT_THROW(fleet.ask({.card = "C99"}), std::invalid_argument);
  EXPECT_THROW(fleet.ask({.hosts = {"n99"}}), std::invalid_argument);
  EXPECT_THROW(fleet.ask({.card = "C11", .hosts = {"n7"}}), std::invalid_argument);
}

TEST(History, AStepAtADriverChangeIsOneFactThatHidesNoDecline) {
  MadeHistory fleet({.copies = 3}, [](GpuNight& gpu) {
    if (gpu.night >= 12 + gpu.host) {
      gpu.driver = "6.10.5";
      gpu.speed = 0.92;
    }
    if (gpu.serial == "C21") gpu.speed *= std::pow(0.997, gpu.night);
  });
  EXPECT_THAT(fleet.findings(), UnorderedElementsAre("step: amdgpu version: 6.8.5 -> 6.10.5",
                                                     StartsWith("decline: Card C21")));
  EXPECT_EQ(fleet.ask().count(history::Standing::kSuspect), 1);
  for (const history::Trouble& trouble : fleet.ask().troubles) {
    EXPECT_NEAR(trouble.gravity, 0.08, 0.012) << trouble.message;
  }
}

TEST(History, AStepShowsAfterOneNightAndIsPastOnceUndone) {
  const auto story = [](GpuNight& gpu) {
    if (gpu.night < 10 || gpu.night >= 15) return;
    gpu.driver = "6.10.5";
    gpu.speed = 0.96;
  };
  EXPECT_THAT(MadeHistory({.nights = 11}, story).findings(), ElementsAre(StartsWith("step")));
  MadeHistory later({}, story);
  EXPECT_THAT(later.findings(), IsEmpty());
  EXPECT_THAT(later.ask().troubles.at(0).message, HasSubstr("come back"));
}

TEST(History, ADeclineIsNoStepEvenIfTheDriverChangesEveryNight) {
  MadeHistory fleet({}, [](GpuNight& gpu) {
    gpu.driver = std::to_string(gpu.night);
    if (gpu.serial == "C21") gpu.speed = std::pow(0.997, gpu.night);
  });
  EXPECT_THAT(fleet.findings(), ElementsAre(StartsWith("decline: Card C21")));
}

TEST(History, FindsALateDeclineADropAndTheDeclineOfALoneCard) {
  MadeHistory fleet({.nights = 90}, [](GpuNight& gpu) {
    if (gpu.serial == "C21") gpu.speed = std::pow(0.997, std::max(0, gpu.night - 70));
    if (gpu.serial == "C02" && gpu.night >= 80) gpu.speed = 0.96;
  });
  EXPECT_THAT(fleet.findings(),
              UnorderedElementsAre(StartsWith("decline: Card C21"), StartsWith("drop: Card C02")));
  EXPECT_THAT(MadeHistory({.hosts = 1, .slots = 1},
                          [](GpuNight& gpu) { gpu.speed = std::pow(0.997, gpu.night); })
                  .findings(),
              ElementsAre(StartsWith("decline: Card C00")));
}

TEST(History, WhatAWholeNodeShowsBlamesNoCard) {
  MadeHistory fleet({.hosts = 8}, [](GpuNight& gpu) {
    gpu.swap_cards(25, "C20", "C30");
    if (gpu.host == 1) gpu.speed = std::pow(0.997, gpu.night);
    if (gpu.host == 2 || gpu.host == 3) gpu.fault = "hang";
  });
  EXPECT_THAT(fleet.findings(), UnorderedElementsAre("decline: n1", "whole-node: n2, n3"));
  EXPECT_EQ(fleet.ask().count(history::Standing::kSuspect), 0);
}

TEST(History, PlacesAFaultAfterOneSwapAndNotBefore) {
  const auto story = [](GpuNight& gpu) {
    gpu.swap_cards(1, "C00", "C10");
    gpu.swap_cards(1, "C21", "C31");
    if (gpu.serial == "C00") gpu.fault = "bad-memory";
    if (gpu.host == 2 && gpu.slot == 1) gpu.fault = "pcie-downtrain";
  };
  EXPECT_THAT(
      MadeHistory({.nights = 1}, story).findings(),
      UnorderedElementsAre(StartsWith("unplaced: Card C00"), StartsWith("unplaced: Card C21")));
  EXPECT_THAT(MadeHistory({.nights = 2}, story).findings(),
              UnorderedElementsAre(StartsWith("follows-card: Card C00 in n1"),
                                   StartsWith("stays-with-slot: n2, slot 1")));
}

TEST(History, OnlyEnoughRunsOfTheSameCheckClearAFault) {
  const auto findings = [](int nights, int every, bool checks_again) {
    return MadeHistory({.nights = nights},
                       [&](GpuNight& gpu) {
                         gpu.checks_memory = checks_again || gpu.night == 0;
                         if (gpu.serial == "C00" && gpu.night % every == 0)
                           gpu.fault = "bad-memory";
                       })
        .findings()
        .size();
  };
  EXPECT_EQ(findings(5, 100, true), 1);
  EXPECT_EQ(findings(6, 100, true), 0);
  EXPECT_EQ(findings(30, 100, false), 1);
  EXPECT_EQ(findings(30, 10, true), 1);
}

TEST(History, RemembersACardThatFailedAndWasNeverSeenAgain) {
  const auto replaced = [](GpuNight& gpu) {
    if (gpu.serial == "C11" && gpu.night == 9) gpu.fault = "bad-memory";
    if (gpu.serial == "C11" && gpu.night > 9) gpu.serial = "NEW";
  };
  MadeHistory fleet({}, replaced);
  EXPECT_THAT(fleet.findings(), ElementsAre(StartsWith("follows-card: Card C11")));
  EXPECT_THAT(fleet.ask().troubles.at(0).message, HasSubstr("last seen on 1970-01-10"));
  MadeHistory later({.nights = 45}, replaced);
  EXPECT_THAT(later.findings(), IsEmpty());
  EXPECT_EQ(later.ask().cards.at(0).standing, history::Standing::kSuspect);
  EXPECT_EQ(later.ask({.card = "C11"}).verdict(), Verdict::kFail);
}

TEST(History, FindsGrowingCountsAcrossRebootsAndMoves) {
  MadeHistory fleet({}, [](GpuNight& gpu) {
    gpu.swap_cards(15, "C10", "C20");
    if (gpu.serial == "C00") gpu.errors = 5 * (gpu.night % 7);
    if (gpu.serial == "C10") gpu.pages = std::floor(gpu.night / 6.0);
    if (gpu.serial == "C20") gpu.pages = 40;
    if (gpu.serial == "C30") gpu.errors = 500;
  });
  EXPECT_THAT(fleet.findings(), ElementsAre(StartsWith("growing-errors: Card C10"),
                                            StartsWith("growing-errors: Card C00")));
}

TEST(History, TooFewRunsAreNotHealthy) {
  const auto healthy = [](GpuNight&) {};
  EXPECT_EQ(MadeHistory({.nights = 7}, healthy).ask().verdict(), Verdict::kInconclusive);
  EXPECT_EQ(MadeHistory({.nights = 8}, healthy).ask().verdict(), Verdict::kPass);
}

TEST(History, DoesNotFollowASerialThatSeveralCardsHave) {
  MadeHistory fleet({.slots = 1}, [](GpuNight& gpu) {
    gpu.serial = gpu.host < 3 ? "SAME" : "";
    if (gpu.host == 1 || gpu.host == 3) gpu.fault = "bad-memory";
  });
  EXPECT_THAT(fleet.findings(), UnorderedElementsAre(StartsWith("unplaced: The card in n1"),
                                                     StartsWith("unplaced: The card in n3")));
  EXPECT_EQ(fleet.ask().cards.size(), 4);
}

TEST(CardSeats, DiesAndPartitionsShareACardButPackagesDoNot) {
  NodeSeen node;
  const auto add = [&](const char* pci, const char* package, const char* serial,
                       int partition = 0) {
    Gpu& gpu = node.gpus.emplace_back();
    gpu.index = static_cast<int>(node.gpus.size()) - 1;
    gpu.pci = pci;
    gpu.package = package;
    gpu.partition = partition;
    gpu.unique_id = pci;
    if (serial != nullptr) gpu.serial = serial;
  };
  add("0000:11:00.0", "0000:11:00.0", "A1");
  add("0000:14:00.0", "0000:11:00.0", nullptr);
  add("0000:21:00.0", "0000:21:00.0", "B2");
  add("0000:21:00.1", "0000:21:00.0", "B2", 1);
  add("0000:31:00.0", "0000:31:00.0", "TWICE");
  add("0000:41:00.0", "0000:41:00.0", "TWICE");
  add("0000:51:00.0", "0000:51:00.0", "0000-0000");
  EXPECT_THAT(texts_of(seats_of(node),
                       [](int, const CardSeat& seat) {
                         return fmt::format("{}/{}", seat.name(), seat.die);
                       }),
              ElementsAre("A1/0", "A1/1", "B2/0", "B2/0", "0000:31:00.0/0", "0000:41:00.0/0",
                          "0000:51:00.0/0"));
}

}  // namespace
}  // namespace gpuqual::test
