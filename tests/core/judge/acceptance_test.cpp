// Pins, and a sign-off table that calls met only what was measured and passed in every round.
#include "core/base/lists.hpp"
#include "core/judge/acceptance/pins.hpp"
#include "core/judge/acceptance/sign_off.hpp"
#include "tests/support/made_run.hpp"

namespace gpuqual::test {
namespace {

using enum Fulfilment;

TEST(Pins, AVersionFitsByItsStartAGlobOrALeastValue) {
  EXPECT_TRUE(fits_version("6.3", "6.3.2-66"));
  EXPECT_FALSE(fits_version("6.3", "6.30.1"));
  EXPECT_TRUE(fits_version("ubuntu 22.04*", "Ubuntu 22.04.4 LTS"));
  EXPECT_TRUE(fits_version(">=6.3.2", "6.10.0"));
  EXPECT_TRUE(fits_version(">= 6.3.0", "6.3"));
  EXPECT_FALSE(fits_version(">=6.3.2", "6.3.1-900"));
  EXPECT_FALSE(fits_version(">=1", "none"));
  EXPECT_TRUE(fits_version("0x443F00", "0x00443f00"));
  EXPECT_FALSE(fits_version(">=0x443f00", "0x00443c00"));
}

TEST(Pins, ABootParameterThatIsTakenBackIsNotGiven) {
  EXPECT_TRUE(has_boot_parameter("ro pci=realloc=off,bfsort pci=noaer", "pci=bfsort"));
  EXPECT_TRUE(has_boot_parameter("numa-balancing=disable", "numa_balancing=disable"));
  EXPECT_FALSE(has_boot_parameter("pci=realloc=off pci=realloc=on", "pci=realloc=off"));
  EXPECT_FALSE(has_boot_parameter("iommu=pt iommu=off", "iommu=pt"));
  EXPECT_FALSE(has_boot_parameter("amd_iommu=pt -- iommu=pt", "iommu=pt"));
}

class SignedOff : public testing::Test {
 protected:
  // The run of `made_` under these terms, with all that the supervisor records for them.
  gpuqual::Run judged(const std::string& terms) const {
    const Site site = Site::parse(TextFile{"site.toml", terms}, std::nullopt);
    const std::vector<CheckSpec> checks = {
        {.measures = {"bandwidth"}, .units = {{"*", "GB/s"}}, .name = "Bandwidth.Triad"},
        {.name = "Memory.A"},
        {.name = "Memory.B"}};
    site.require_known_figures(checks);
    gpuqual::Run run;
    for (const Event& event : made_.events()) run.apply(event);
    for (const EventBody& body :
         judge_pins(site, {made_.node, made_.versions, made_.node.gpus}, checks, run)) {
      run.apply({.body = body});
    }
    for (const EventBody& body : judge_requirements(run, true)) run.apply({.body = body});
    return run;
  }

  static std::vector<Fulfilment> standings(const gpuqual::Run& run) {
    return list_of<Fulfilment>(sign_off(run).rows.at(0).cells, &SignOffCell::standing);
  }

  MadeRun made_{"n0", 3};
  const std::string triad_ =
      "[[requirement]]\nname='Triad'\ncheck='Bandwidth.Triad'\nmeasurement='bandwidth'\n"
      "floor=900\nunit='GB/s'\n";
  const std::string memory_ = "[[requirement]]\nname='Memory'\ncheck='Memory'\n";
};

TEST_F(SignedOff, AFigureIsTheWorstOfAllRounds) {
  EXPECT_EQ(judged(triad_).verdict(), Verdict::kPass);
  made_.add({"Bandwidth.Triad", 1, Xnack::kOn}).measurements = {{"bandwidth", 899.9, "GB/s"}};
  made_.add({"Bandwidth.Triad", 2, Xnack::kOn});
  const gpuqual::Run run = judged(triad_);
  EXPECT_THAT(standings(run), ElementsAre(kMet, kNotMet, kNotMeasured));
  EXPECT_EQ(sign_off(run).rows[0].cells[1].found, "899.9 GB/s");
  EXPECT_EQ(run.verdict_reason(), "requirement-unmet at 0000:13:00.0");
  EXPECT_THAT(standings(judged(triad_ + "xnack='off'")), ElementsAre(kMet, kMet, kMet));
}

TEST_F(SignedOff, EveryCheckMustHavePassedOnThatCard) {
  for (const int gpu : {0, 1, 2}) made_.add({"Memory.A", gpu, Xnack::kOff});
  made_.add({"Memory.B", 0, Xnack::kOff});
  made_.add({"Memory.B", 1, Xnack::kOff}, Status::kSkip);
  EXPECT_THAT(standings(judged(memory_)), ElementsAre(kMet, kNotMeasured, kNotMeasured));
  EXPECT_EQ(judged(memory_).verdict(), Verdict::kInconclusive);
  made_.add({"Memory.A", 0, Xnack::kOff}, Status::kHang);
  made_.add({"Memory.B", 2, Xnack::kOff}).leave_out("half", "not judged");
  EXPECT_THAT(standings(judged(memory_)), ElementsAre(kNotMet, kNotMeasured, kInPart));
}

TEST_F(SignedOff, ACheckOfTheNodeSpeaksOnlyForTheCardsUnderTest) {
  std::erase_if(made_.results, [](const Result& result) { return result.gpu == 2; });
  for (const char* check : {"Memory.A", "Memory.B"}) made_.add({check});
  EXPECT_THAT(standings(judged(memory_)), ElementsAre(kMet, kMet, kNotMeasured));
}

TEST_F(SignedOff, WhatACheckFoundBeforeItWasStoppedOutlastsItsLaterPass) {
  made_.later.emplace_back(finding_from({"Bandwidth.Triad", 1, Xnack::kOff}, kind::kBadMemory,
                                        made_.node.gpus[1].pci, "a word is wrong"));
  EXPECT_THAT(standings(judged(triad_)), ElementsAre(kMet, kNotMet, kMet));
  EXPECT_EQ(sign_off(judged(triad_)).rows.size(), 1U);
}

TEST_F(SignedOff, AFailureThatNoRequirementNamesIsInTheTable) {
  made_.later.emplace_back(make_finding(kind::kGpuReset, made_.node.gpus[1].pci, "it was reset"));
  made_.later.emplace_back(make_finding(kind::kNodeRebooted, std::nullopt, "it went down"));
  made_.add({"Memory.A", 2, Xnack::kOn}, Status::kFail);
  const SignOff table = sign_off(judged(triad_));
  EXPECT_EQ(table.conclusion(), "1 of 3 requirements met");
  EXPECT_EQ(table.rows.at(1).cells.at(0).found, "node-rebooted");
  EXPECT_THAT(list_of<std::string>(table.rows.at(2).cells, &SignOffCell::found),
              ElementsAre("", "gpu-reset", "Memory.A"));
}

TEST_F(SignedOff, APinThatDiffersFailsAndOneThatIsUnreadIsNoPass) {
  EXPECT_EQ(judged("[pin]\namdgpu='6.8'\nboot_parameters='iommu=pt'").verdict(), Verdict::kPass);
  for (const char* pin : {"rocm='*'", "memory_gib=1", "nics=0", "firmware.smc='*'", "bios='*'"})
    EXPECT_EQ(judged(std::string("[pin]\n") + pin).verdict(), Verdict::kInconclusive) << pin;
  made_.node.gpus[1].firmware["mec"] = "90";
  EXPECT_THAT(standings(judged("[pin.firmware]\nmec='92'")), ElementsAre(kMet, kNotMet, kMet));
  EXPECT_EQ(judged("[pin.firmware]\nmec='92'").verdict_reason(), "not-as-pinned at 0000:13:00.0");
  made_.node.host.memory_bytes = uint64_t{1007} << 30;
  EXPECT_EQ(judged("[pin]\nmemory_gib=1024").verdict(), Verdict::kPass);
  made_.node.host.memory_bytes = uint64_t{976} << 30;
  EXPECT_EQ(judged("[pin]\nmemory_gib=1024").verdict(), Verdict::kFail);
}

TEST_F(SignedOff, MistakesInTheTermsNameTheirLine) {
  for (const std::string terms :
       {"[pin]\nrocm='>6'", "[pin]\nnode='8xmi999'", "[pin.firmware]\nvbois='1'", "[pin]\nos=[]",
        "[[requirement]]\ncheck='Memroy'\nname='m'", "\n[acceptance]\ntitle='t'",
        "[[requirement]]\nmeasurement='bandwidth'\nname='t'\ncheck='*'\nfloor=1\nunit='MB/s'"}) {
    EXPECT_THAT([&] { judged(terms); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("site.toml:2")))
        << terms;
  }
}

}  // namespace
}  // namespace gpuqual::test
