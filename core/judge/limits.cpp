#include "core/judge/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/judge/margins.hpp"

namespace gpuqual {
namespace {

std::optional<Limit> stream_floors(const Gpu& gpu, const Profile& profile,
                                   const std::string& kernel) {
  const TextMap& of_site = profile.site_sources;
  // AMD publishes no floors for partitions.
  if (gpu.xcds == profile.xcds && profile.stream_floors.contains(kernel)) {
    const double floor = profile.stream_floors.at(kernel);
    const auto source = of_site.find("stream_floors." + kernel);
    if (source != of_site.end()) return Limit{floor, floor, source->second};
    return Limit{floor, floor, "published in " + profile.floors_source, std::nullopt, true};
  }
  std::optional<Limit> limit = limit_from_peak(peak_bandwidth_gbs(gpu, profile), "GB/s");
  if (of_site.contains("bandwidth_gbs")) limit->source += ", by the " + of_site.at("bandwidth_gbs");
  return limit;
}

}  // namespace

std::optional<Limit> limit_from_peak(std::optional<double> peak, const char* unit,
                                     PeakShares shares) {
  if (!peak) return std::nullopt;
  return Limit{shares.fail * *peak, shares.warn * *peak,
               fmt::format("derived from the peak of {:.4g} {}", *peak, unit), kMostOfPeak * *peak};
}

std::optional<double> peak_bandwidth_gbs(const Gpu& gpu, const Profile& profile) {
  const Profile rated = profile.bandwidth_gbs ? profile : derived_profile(gpu);
  if (!rated.bandwidth_gbs) return std::nullopt;
  return *rated.bandwidth_gbs * rated.share_of(gpu);
}

std::optional<double> device_bandwidth_gbs(const Gpu& gpu, const Profile& profile) {
  return std::max(profile.bandwidth_gbs, derived_profile(gpu).bandwidth_gbs);
}

std::optional<double> peak_tera_operations(const Gpu& gpu, const std::map<std::string, int>& rates,
                                           const std::string& type) {
  if (!rates.contains(type) || gpu.max_clock_mhz == 0) return std::nullopt;
  return 1e-6 * rates.at(type) * gpu.compute_units * gpu.max_clock_mhz;
}

std::optional<double> peak_vector_tflops(const Gpu& gpu, Precision precision) {
  constexpr std::array kTypes = {"fp32", "fp64", "fp16", "int8"};
  const Architecture& architecture = architecture_of(gpu.gfx);
  std::map<std::string, int> rates = architecture.vector_rates;
  if (gpu.sku_facts && architecture.fp64_rate_with_profile)
    rates["fp64"] = *architecture.fp64_rate_with_profile;
  return peak_tera_operations(gpu, rates, kTypes.at(static_cast<size_t>(precision)));
}

std::optional<Limit> stream_limit(const Gpu& gpu, const Profile& profile,
                                  const std::string& kernel) {
  std::optional<Limit> limit = stream_floors(gpu, profile, kernel);
  if (const auto peak = device_bandwidth_gbs(gpu, profile); limit && peak) {
    limit->impossible_above = kMostOfPeak * *peak;
  }
  return limit;
}

Limit limit_of_median(const Limit& published, double best_gbs) {
  if (best_gbs < published.fail_below) return published;
  // The margin that siblings have. A GPU that is fast only now and then gets no more.
  const double share = 1 - *margins_of(Steadiness::kSteady).behind_siblings;
  const double lenient = share * published.fail_below;
  return {lenient, lenient,
          fmt::format("{:.0f}% of the floor {}, which the best launch on uniform data reaches",
                      100 * share, published.source),
          published.impossible_above};
}

std::optional<Limit> fma_limit(const Gpu& gpu, Precision precision) {
  return limit_from_peak(peak_vector_tflops(gpu, precision), rate_unit(precision));
}

}  // namespace gpuqual
