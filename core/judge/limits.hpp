// The rates that a GPU must reach, each with its source.
#pragma once

#include <optional>

#include "core/model/result.hpp"
#include "core/profiles/architecture.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

struct Limit {
  double fail_below = 0;
  double warn_below = 0;
  std::string source;
  std::optional<double> impossible_above;  // a faster reading shows only that the timing is wrong
  bool is_for_babelstream = false;         // AMD's own, for its best launch on uniform data
};

// Room for caches, and for peaks that gpuqual underrates.
constexpr double kMostOfPeak = 3;

enum class Precision { kFp32, kFp64, kFp16, kInt8 };

constexpr const char* rate_unit(Precision precision) {
  return precision == Precision::kInt8 ? "TOP/s" : "TFLOP/s";
}

// None where the driver does not give the figures that they follow from.
std::optional<double> peak_bandwidth_gbs(const Gpu& gpu, const Profile& profile);
// Of the whole device, since a partition gets more than its share while its neighbours rest.
std::optional<double> device_bandwidth_gbs(const Gpu& gpu, const Profile& profile);
// `rates` are an Architecture's.
std::optional<double> peak_tera_operations(const Gpu& gpu, const std::map<std::string, int>& rates,
                                           const std::string& type);
std::optional<double> peak_vector_tflops(const Gpu& gpu, Precision precision);

std::optional<Limit> limit_from_peak(std::optional<double> peak, const char* unit,
                                     PeakShares shares = {});

// `kernel` is copy, mul, add, triad or dot.
std::optional<Limit> stream_limit(const Gpu& gpu, const Profile& profile,
                                  const std::string& kernel);

// What a median on random data is held to, once it has missed `published`. `best_gbs` is the same
// GPU's rate by BabelStream's method, for which AMD set that floor.
Limit limit_of_median(const Limit& published, double best_gbs);

std::optional<Limit> fma_limit(const Gpu& gpu, Precision precision);

}  // namespace gpuqual
