#include "core/judge/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpuqual {
namespace {

// `healthy` is a share of the peak, and `shares` are of that.
std::optional<Limit> limit_from_peak(std::optional<double> peak, const char* unit,
                                     const std::optional<HealthyFigure>& healthy, Shares shares) {
  if (!peak) return std::nullopt;
  const std::string the_peak = fmt::format("the peak of {:.4g} {}", *peak, unit);
  Limit limit = healthy ? limit_from(healthy->value * *peak, shares,
                                     fmt::format("a healthy GPU's {:.0f}% of {}, by {}",
                                                 100 * healthy->value, the_peak, healthy->source))
                        : limit_from(*peak, kOfPeak, the_peak);
  limit.impossible_above = kMostOfPeak * *peak;
  return limit;
}

std::optional<Limit> stream_floors(const Gpu& gpu, const Profile& profile,
                                   const std::string& kernel) {
  const TextMap& of_site = profile.site_sources;
  // AMD's floors and the healthy figures are for whole devices.
  const bool is_whole = gpu.xcds == profile.xcds;
  if (is_whole && profile.stream_floors.contains(kernel)) {
    const double floor = profile.stream_floors.at(kernel);
    const auto source = of_site.find("stream_floors." + kernel);
    if (source != of_site.end()) return Limit{floor, floor, source->second};
    Limit published = acceptance_limit(floor, profile);
    published.is_for_babelstream = true;
    return published;
  }
  if (auto gbs = healthy_figure(gpu, "stream_gbs"); gbs && !of_site.contains("bandwidth_gbs")) {
    gbs->value *= profile.share_of(gpu);
    return limit_near_gbs(*gbs, is_whole ? kOfHealthyBandwidth : kOfPeak);
  }
  std::optional<Limit> limit =
      limit_from_peak(peak_bandwidth_gbs(gpu, profile), "GB/s",
                      is_whole ? healthy_figure(gpu, "stream") : std::nullopt, kOfHealthyBandwidth);
  if (of_site.contains("bandwidth_gbs")) {
    limit->source += "; the peak is from the " + of_site.at("bandwidth_gbs");
  }
  return limit;
}

const char* type_of(Precision precision) {
  constexpr std::array kTypes = {"fp32", "fp64", "fp16", "int8"};
  return kTypes.at(static_cast<size_t>(precision));
}

}  // namespace

Limit limit_from(double value, Shares shares, const std::string& reference) {
  const std::string failing =
      shares.fail > 0 ? fmt::format("fails at {:.0f}% and ", 100 * shares.fail) : "";
  return {shares.fail * value, shares.warn * value,
          fmt::format("{}warns at {:.0f}% of {}", failing, 100 * shares.warn, reference)};
}

Limit limit_near_gbs(const HealthyFigure& gbs, Shares shares) {
  return limit_from(gbs.value, shares,
                    fmt::format("a healthy GPU's {:.4g} GB/s, by {}", gbs.value, gbs.source));
}

Limit acceptance_limit(double floor_gbs, const Profile& profile) {
  return limit_from(
      floor_gbs, kOfAcceptanceFloor,
      fmt::format("AMD's floor of {:.4g} GB/s, published in {}", floor_gbs, profile.floors_source));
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
  const Architecture& architecture = architecture_of(gpu.gfx);
  std::map<std::string, int> rates = architecture.vector_rates;
  if (is_server_part(gpu) && architecture.fp64_rate_of_server_parts) {
    rates["fp64"] = *architecture.fp64_rate_of_server_parts;
  }
  return peak_tera_operations(gpu, rates, type_of(precision));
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
  Limit limit = published;
  // The failing line stays, for a GPU that is fast only now and then.
  if (best_gbs >= published.warn_below) limit.warn_below = published.fail_below;
  return limit;
}

std::optional<Limit> fma_limit(const Gpu& gpu, Precision precision) {
  std::optional<Limit> limit =
      limit_from_peak(peak_vector_tflops(gpu, precision), rate_unit(precision),
                      healthy_figure(gpu, "vector", type_of(precision)), kOfHealthyArithmetic);
  if (limit && precision == Precision::kFp64) {
    const Architecture& known = architecture_of(gpu.gfx);
    if (const auto most = known.highest_fp64_rate) {
      limit->impossible_above = kMostOfPeak * *peak_tera_operations(gpu, {{"fp64", *most}}, "fp64");
    }
  }
  return limit;
}

std::optional<Limit> slow_silicon_limit(const Gpu& gpu) {
  const std::optional<Limit> limit = fma_limit(gpu, Precision::kFp32);
  if (!limit) return std::nullopt;
  return Limit{0, limit->warn_below, "the warning line of Compute.FmaFp32, which " + limit->source};
}

std::optional<Limit> matrix_limit(const Gpu& gpu, const std::string& type) {
  return limit_from_peak(peak_tera_operations(gpu, architecture_of(gpu.gfx).matrix_rates, type),
                         rate_unit(type), healthy_figure(gpu, "matrix", type),
                         kOfHealthyArithmetic);
}

std::optional<Limit> latency_limit(const Gpu& gpu, const std::string& level) {
  const std::optional<HealthyFigure> cycles = healthy_figure(gpu, "latency", level);
  if (!cycles || gpu.max_clock_mhz == 0) return std::nullopt;
  // Room for the CU's place on the die, and for the misses in address translation.
  constexpr double kTimesHealthy = 2;
  return Limit{
      .source = fmt::format("warns at {:g} times a healthy GPU's {:g} cycles at {} MHz, by {}",
                            kTimesHealthy, cycles->value, gpu.max_clock_mhz, cycles->source),
      .warn_above = kTimesHealthy * cycles->value * 1000 / gpu.max_clock_mhz};
}

}  // namespace gpuqual
