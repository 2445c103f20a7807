// The table of architectures, and what a target gets that is not in it.
#include "core/profiles/architecture.hpp"

#include <gmock/gmock.h>

#include "core/judge/link_limits.hpp"
#include "core/node/error_counters.hpp"

namespace gpuqual::test {
namespace {

TEST(Architectures, EveryBuiltInSkuHasOne) {
  for (const Profile& profile : built_in_profiles()) {
    EXPECT_TRUE(architecture_of(profile.gfx).vector_rates.contains("fp32")) << profile.sku;
  }
}

// The peaks of AMD's data sheets, in TFLOP/s.
TEST(Architectures, GiveThePublishedPeaks) {
  const Gpu mi50{
      .gfx = "gfx906", .compute_units = 60, .max_clock_mhz = 1725, .sku_facts = SkuFacts()};
  EXPECT_NEAR(peak_vector_tflops(mi50, Precision::kFp64).value(), 6.6, 0.05);
  const Gpu radeon_vii{.gfx = "gfx906", .compute_units = 60, .max_clock_mhz = 1800};
  EXPECT_NEAR(peak_vector_tflops(radeon_vii, Precision::kFp64).value(), 3.46, 0.05);
  const Gpu mi300x{.gfx = "gfx942", .compute_units = 304, .max_clock_mhz = 2100};
  EXPECT_NEAR(peak_tera_operations(mi300x, architecture_of("gfx942").matrix_rates, "fp16").value(),
              1307.4, 0.05);
}

TEST(Architectures, AnUnknownTargetGetsNoOthersFacts) {
  for (const char* target : {"gfx1100", "gfx90c", "gfx94f", "gfx960"}) {
    SCOPED_TRACE(target);
    const Gpu gpu{.gfx = target,
                  .compute_units = 96,
                  .max_clock_mhz = 2500,
                  .memory_clock_mhz = 1250,
                  .memory_bus_bits = 384,
                  .pcie_gbs = 32};
    const Profile profile = derived_profile(gpu);
    EXPECT_FALSE(fma_limit(gpu, Precision::kFp32));
    EXPECT_FALSE(stream_limit(gpu, profile, "copy"));
    EXPECT_FALSE(host_link_limit(gpu, profile));
    EXPECT_TRUE(why_no_xnack(gpu, {}));
    EXPECT_FALSE(architecture_of(target).forwards_all_atomics);
    EXPECT_FALSE(architecture_of(target).has_stepless_clock);
  }
}

TEST(Architectures, AnUnknownTargetWithAProfileMustCountEccErrors) {
  EXPECT_TRUE(should_count_ecc({.gfx = "gfx941", .sku_facts = SkuFacts()}));
  EXPECT_FALSE(should_count_ecc({.gfx = "gfx900", .sku_facts = SkuFacts()}));
  EXPECT_FALSE(should_count_ecc({.gfx = "gfx941"}));
}

}  // namespace

}  // namespace gpuqual::test
