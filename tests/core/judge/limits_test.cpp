// The lines of the built-in limits, what a site makes of them, and the profiles that they rest on.
#include <gmock/gmock.h>

#include "core/judge/breaches.hpp"
#include "core/judge/link_limits.hpp"
#include "core/judge/site/limit_units.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

Profile profile_named(const std::string& sku) {
  return NodeName::parse(sku, built_in_profiles()).profile;
}

Gpu rated(const std::string& sku) { return rated_gpu(profile_named(sku)); }

Status status_of(double value, const std::optional<Limit>& limit, const Site& site = {}) {
  EXPECT_TRUE(limit);
  Measurement figure{"x", value};
  hold_to_limits(figure, limit, site, kMi210, {"A.B"});
  return figure.status;
}

std::optional<Limit> direct_link_limit(const std::string& sku, Mover mover, Ways ways) {
  const Profile profile = profile_named(sku);
  Gpu from = rated(sku);
  from.xgmi_gbs[kMi210.pci] = profile.xgmi_gbs.at(0);
  return peer_link_limit(from, profile, kMi210, mover, ways);
}

TEST(LimitLines, AmdsFloorWarnsAndATenthLessFails) {
  const auto copy = stream_limit(rated("mi300x"), profile_named("mi300x"), "copy");
  EXPECT_EQ(status_of(4178, copy), Status::kPass);
  EXPECT_EQ(status_of(4110, copy), Status::kWarn);
  EXPECT_EQ(status_of(3750, copy), Status::kFail);
}

TEST(LimitLines, AnMi300xAtItsPowerCapPasses) {
  EXPECT_EQ(status_of(1273, matrix_limit(rated("mi300x"), "fp8")), Status::kPass);
  EXPECT_EQ(status_of(79.1, fma_limit(rated("mi300x"), Precision::kFp32)), Status::kPass);
}

TEST(LimitLines, AnMi308xIsNotHeldToHalfOfItsMemorysPeak) {
  Gpu gpu = rated("mi308x");
  gpu.memory_clock_mhz = 1300;
  gpu.memory_bus_bits = 8192;
  EXPECT_EQ(status_of(2000, stream_limit(gpu, profile_named("mi308x"), "copy")), Status::kPass);
  EXPECT_EQ(status_of(1300, stream_limit(gpu, profile_named("mi308x"), "copy")), Status::kFail);
}

TEST(LimitLines, APairAtHalfItsTwoWayRateFailsAndALinkAQuarterSlowerWarns) {
  const auto both = direct_link_limit("mi300x", Mover::kKernel, Ways::kBoth);
  EXPECT_EQ(status_of(46, both), Status::kFail);
  EXPECT_EQ(status_of(87, both), Status::kWarn);
  EXPECT_EQ(status_of(36, direct_link_limit("mi300x", Mover::kKernel, Ways::kOne)), Status::kWarn);
  EXPECT_EQ(status_of(48, direct_link_limit("mi300x", Mover::kCopyEngine, Ways::kBoth)),
            Status::kFail);
  EXPECT_EQ(status_of(28, host_link_limit(rated("mi210"), profile_named("mi210"), Ways::kBoth)),
            Status::kWarn);
}

TEST(LimitLines, AGuestFailsAQuarterOfItsHostLinkAndOnlyWarnsOfABusyHost) {
  const auto limit = guest_host_link_limit(rated("mi300x"), profile_named("mi300x"));
  EXPECT_EQ(status_of(41.8, limit), Status::kPass);
  EXPECT_EQ(status_of(27.5, limit), Status::kWarn);
  EXPECT_EQ(status_of(14, limit), Status::kFail);
}

TEST(LimitLines, TheCopyEnginesOfAnMi300aWarnAtTheRateOfRocm62) {
  EXPECT_EQ(status_of(45, direct_link_limit("mi300a", Mover::kCopyEngine, Ways::kOne)),
            Status::kWarn);
}

TEST(LimitLines, ATimeWarnsAboveItsLineUnlessTheSiteSetsACeiling) {
  const auto hbm = latency_limit(rated("mi210"), "hbm");
  EXPECT_EQ(status_of(810, hbm), Status::kPass);
  EXPECT_EQ(status_of(815, hbm), Status::kWarn);
  const Site site{config_of("[[limit]]\ncheck = 'A.B'\nmeasurement = 'x'\nceiling = 900")};
  EXPECT_EQ(status_of(815, hbm, site), Status::kPass);
  EXPECT_EQ(status_of(901, hbm, site), Status::kFail);
  EXPECT_FALSE(latency_limit(rated("mi25"), "hbm"));
}

TEST(RatedGpus, AreTakenForTheirOwnSku) {
  for (const Profile& profile : built_in_profiles()) {
    Gpu gpu = rated_gpu(profile);
    gpu.memory_bytes = uint64_t{1} * profile.memory_gib.front() << 30;
    EXPECT_EQ(identify(gpu, built_in_profiles())->sku, profile.sku);
  }
  EXPECT_EQ(rated_gpu(profile_named("mi300a"), "TPX").compute_units, 76);
  EXPECT_THROW(rated_gpu(profile_named("mi300x"), "TPX"), std::invalid_argument);
  EXPECT_THROW(rated_gpu(profile_named("mi210"), "CPX"), std::invalid_argument);
}

TEST(RatedGpus, ARadeonViiHasHalfTheFp64RateOfAnMi50) {
  EXPECT_NEAR(peak_vector_tflops(rated("radeonvii"), Precision::kFp64).value(), 3.46, 0.01);
  EXPECT_NEAR(peak_vector_tflops(rated("mi50"), Precision::kFp64).value(), 6.6, 0.05);
}

TEST(MemorySize, MayLackWhatRealDriversKeepAndNoGib) {
  const auto is_whole = [](const std::string& sku, uint64_t bytes) {
    Gpu gpu = rated(sku);
    gpu.memory_bytes = bytes;
    return differences(gpu, profile_named(sku)).empty();
  };
  // As the drivers of real cards gave them.
  for (const auto& [sku, bytes] : std::map<std::string, uint64_t>{{"vega64", 8'573'157'376},
                                                                  {"mi25", 17'163'091'968},
                                                                  {"mi50", 34'342'961'152},
                                                                  {"mi210", 68'702'699'520},
                                                                  {"mi300x", 205'822'885'888},
                                                                  {"mi325x", 274'542'362'624},
                                                                  {"mi355x", 309'220'868'096}}) {
    EXPECT_TRUE(is_whole(sku, bytes)) << sku;
    const uint64_t missing_gib = profile_named(sku).gfx == "gfx900" ? 2 : 1;
    EXPECT_FALSE(is_whole(sku, bytes - (missing_gib << 30))) << sku;
  }
}

TEST(SiteUnits, AWrongOneIsRefusedWithItsLineAndTheRightOne) {
  const std::vector<CheckSpec> checks = {
      {.measures = {"rate"}, .units = {{"*", "TFLOP/s"}}, .name = "Compute.FmaFp64"},
      {.measures = {"rate"}, .units = {{"*", "TOP/s"}}, .name = "Compute.DotInt8"},
      {.measures = {"GPU *"}, .units = {{"*", "GB/s"}}, .name = "Peer.Kernel"}};
  const auto limit = [](const std::string& check, const std::string& name,
                        const std::string& unit) {
    return "[[limit]]\ncheck = '" + check + "'\nmeasurement = '" + name + "'\nunit = '" + unit +
           "'\nfloor = 1\n";
  };
  const auto verdict_on = [&](const std::string& text) {
    return error_of([&] { require_right_units(config_of(text).limits, checks); });
  };
  EXPECT_EQ(verdict_on(limit("Compute.FmaFp64", "rate", "tflop/s")), "no error");
  EXPECT_EQ(verdict_on(limit("Compute.FmaFp64", "rate", "TFLOPS")),
            "site.toml:3: Compute.FmaFp64 gives 'rate' in TFLOP/s, not in TFLOPS");
  EXPECT_THAT(verdict_on(limit("Peer", "GPU 0 to GPU 1", "Gbit/s")), testing::HasSubstr("in GB/s"));
  const std::string of_suite = limit("Compute", "rate", "TFLOP/s");
  EXPECT_THAT(verdict_on(of_suite), testing::HasSubstr("Compute.DotInt8 gives 'rate' in TOP/s"));
  EXPECT_EQ(verdict_on(of_suite + limit("Compute.DotInt8", "rate", "TOP/s")), "no error");
}

}  // namespace
}  // namespace gpuqual::test
