#include "core/judge/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/judge/site/site.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {
namespace {

struct VectorRate {
  std::string_view gfx;
  int fp32;  // FLOP per clock and CU; packed where the GPU has packed FP32
  int fp64;
  int fp16;
  int int8;  // in dot products of four; 0 where the GPU has none
};

// From ROCm's architecture pages. gfx906 has the Radeon VII's FP64 rate, the lowest on that chip,
// unless its profile says that it is an Instinct. FP16 and INT8 follow from their instructions
// being issued at the full rate, since AMD gives only matrix rates for them on CDNA.
constexpr VectorRate kVectorRates[] = {
    {"gfx900", 128, 8, 256, 0},     {"gfx906", 128, 32, 256, 512},  {"gfx908", 128, 64, 256, 512},
    {"gfx90a", 256, 128, 256, 512}, {"gfx942", 256, 128, 256, 512}, {"gfx950", 256, 128, 256, 512},
    {"sm_90", 256, 128, 512, 512},
};

// Nobody promises a share of peak, so only a gross shortfall fails. AMD's published STREAM floors
// are 61% of peak or more, MI300A's excepted.
std::optional<Limit> derived_limit(std::optional<double> peak, const char* unit) {
  if (!peak) return std::nullopt;
  return Limit{0.5 * *peak, 0.6 * *peak,
               fmt::format("derived from the peak of {:.4g} {}", *peak, unit), kMostOfPeak * *peak};
}

std::optional<Limit> stream_floors(const Gpu& gpu, const std::string& kernel) {
  const Profile* profile = identify(gpu);
  // AMD publishes no floors for partitions.
  if (profile != nullptr && gpu.xcds == profile->xcds && profile->stream_floors.contains(kernel)) {
    const double floor = profile->stream_floors.at(kernel);
    const auto of_site = site().source_of(*profile, "stream_floors." + kernel);
    return Limit{floor, floor, of_site.value_or("published in " + profile->floors_source),
                 std::nullopt, !of_site};
  }
  std::optional<Limit> limit = derived_limit(peak_bandwidth_gbs(gpu), "GB/s");
  if (const auto source =
          profile != nullptr ? site().source_of(*profile, "bandwidth_gbs") : std::nullopt) {
    limit->source += ", by the " + *source;
  }
  return limit;
}

}  // namespace

std::optional<double> peak_bandwidth_gbs(const Gpu& gpu) {
  Profile profile = profile_of(gpu);
  if (!profile.bandwidth_gbs) profile = derived_profile(gpu);
  if (!profile.bandwidth_gbs) return std::nullopt;
  return *profile.bandwidth_gbs * profile.share_of(gpu);
}

std::optional<double> device_bandwidth_gbs(const Gpu& gpu) {
  return std::max(profile_of(gpu).bandwidth_gbs, derived_profile(gpu).bandwidth_gbs);
}

std::optional<double> peak_vector_tflops(const Gpu& gpu, Precision precision) {
  for (const VectorRate& rate : kVectorRates) {
    if (rate.gfx != gpu.gfx || gpu.max_clock_mhz == 0) continue;
    const int fp64 = gpu.gfx == "gfx906" && identify(gpu) != nullptr ? 2 * rate.fp64 : rate.fp64;
    const int per_clock =
        std::array{rate.fp32, fp64, rate.fp16, rate.int8}.at(static_cast<size_t>(precision));
    if (per_clock == 0) continue;
    return 1e-6 * per_clock * gpu.compute_units * gpu.max_clock_mhz;
  }
  return std::nullopt;
}

std::optional<Limit> stream_limit(const Gpu& gpu, const std::string& kernel) {
  std::optional<Limit> limit = stream_floors(gpu, kernel);
  if (const auto peak = device_bandwidth_gbs(gpu); limit && peak) {
    limit->impossible_above = kMostOfPeak * *peak;
  }
  return limit;
}

Limit limit_of_median(const Limit& published, double best_gbs) {
  if (best_gbs < published.fail_below) return published;
  // The margin that siblings have. A GPU that is fast only now and then gets no more.
  const double lenient = 0.9 * published.fail_below;
  return {lenient, lenient,
          fmt::format("90% of the floor {}, which the best launch on uniform data reaches",
                      published.source),
          published.impossible_above};
}

std::optional<Limit> fma_limit(const Gpu& gpu, Precision precision) {
  return derived_limit(peak_vector_tflops(gpu, precision), rate_unit(precision));
}

}  // namespace gpuqual
