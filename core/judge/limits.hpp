// The rates and latencies that a GPU must reach, each with its source.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/result.hpp"
#include "core/profiles/architecture.hpp"
#include "core/profiles/healthy.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// The shares of some reference below which a rate fails, and warns.
struct Shares {
  double fail;
  double warn;
};

// Of a peak, where no healthy figure is known. Nobody promises a share of peak, so only a gross
// shortfall counts. AMD's published STREAM floors are 61% of peak or more, MI300A's excepted.
constexpr Shares kOfPeak{0.5, 0.6};
// Of the lowest healthy figure of a memory or a link. Those of a node differ by up to 4%.
constexpr Shares kOfHealthyBandwidth{0.7, 0.9};
// Of the lowest healthy arithmetic rate. Most published ones are from operands that draw less
// power.
constexpr Shares kOfHealthyArithmetic{0.7, 0.85};
// Of one of AMD's acceptance floors, which healthy GPUs clear by as little as 1%.
constexpr Shares kOfAcceptanceFloor{0.9, 1};

// Room for caches, and for a clock that overshoots the driver's figure.
constexpr double kMostOfPeak = 1.05;

// `reference` says what `value` is, as in "the peak of 1638 GB/s".
Limit limit_from(double value, Shares shares, const std::string& reference);
Limit limit_near_gbs(const HealthyFigure& gbs, Shares shares);
// For one of the acceptance floors in `profile`.
Limit acceptance_limit(double floor_gbs, const Profile& profile);

enum class Precision { kFp32, kFp64, kFp16, kInt8 };

constexpr const char* rate_unit(Precision precision) {
  return precision == Precision::kInt8 ? "TOP/s" : "TFLOP/s";
}
// `type` is a key of an Architecture's rates, such as bf16.
inline const char* rate_unit(const std::string& type) {
  return type == "int8" ? "TOP/s" : "TFLOP/s";
}

// None where the driver does not give the figures that they follow from.
std::optional<double> peak_bandwidth_gbs(const Gpu& gpu, const Profile& profile);
// Of the whole device, since a partition gets more than its share while its neighbours rest.
std::optional<double> device_bandwidth_gbs(const Gpu& gpu, const Profile& profile);
// `rates` are an Architecture's.
std::optional<double> peak_tera_operations(const Gpu& gpu, const std::map<std::string, int>& rates,
                                           const std::string& type);
std::optional<double> peak_vector_tflops(const Gpu& gpu, Precision precision);

// `kernel` is copy, mul, add, triad or dot.
std::optional<Limit> stream_limit(const Gpu& gpu, const Profile& profile,
                                  const std::string& kernel);

// What a median on random data is held to, once it has missed AMD's floor. `best_gbs` is the same
// GPU's rate by BabelStream's method, for which AMD set that floor.
Limit limit_of_median(const Limit& published, double best_gbs);

std::optional<Limit> fma_limit(const Gpu& gpu, Precision precision);
// For the multiply-adds beside a library's GEMM. It only warns, since fma_limit() fails the GPU.
std::optional<Limit> slow_silicon_limit(const Gpu& gpu);
std::optional<Limit> matrix_limit(const Gpu& gpu, const std::string& type);

// In ns. `level` is lds, l1, l2, infinity_cache or hbm. It only warns.
std::optional<Limit> latency_limit(const Gpu& gpu, const std::string& level);

}  // namespace gpuqual
