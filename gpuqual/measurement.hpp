// A figure that a check records, and what it is held to.
#pragma once

#include <compare>
#include <optional>
#include <string>

#include "gpuqual/check_spec.hpp"

namespace gpuqual {

// From best to worst.
enum class Status { kPass, kSkip, kWarn, kBlocked, kFail, kHang, kCrash };

enum class Better { kHigher, kLower };

// What a measurement depends on besides the GPU, and so what it can be held against.
enum class Steadiness {
  kSteady,     // nothing: it is alike on all healthy GPUs of one kind
  kByPlace,    // where the GPU sits in the node, or where the work lies in the GPU
  kShownOnly,  // what else the host does; a run records it and does not judge it
  kByDevice,   // what the other partitions take of a load that all run together
};

// How a measurement is held against the same one elsewhere.
struct Ranking {
  Better better = Better::kHigher;
  Steadiness steadiness = Steadiness::kSteady;
  // Filled in by hold_to_limits(): with XNACK on, it warns below this share of the speed with XNACK
  // off.
  double least_xnack_share = 0;
};

// The GPUs between which a rate was measured.
struct Link {
  int from = 0;
  std::optional<int> to;  // none: all its peers at once
  bool both_ways = false;

  auto operator<=>(const Link&) const = default;
};

struct Measurement {
  std::string name;
  double value = 0;
  std::string unit;
  std::optional<double> floor;  // below this, the check fails
  std::optional<std::string> floor_source;
  std::optional<Ranking> ranking;
  std::optional<double> spread_percent;  // the samples' interquartile range
  std::optional<double> clock_mhz;       // the engine clock just after the last sample
  std::optional<double> ceiling;         // above this, the check fails
  std::optional<std::string> ceiling_source;
  Status status = Status::kPass;  // what came of holding it to its limits and against its like
  std::optional<Link> link;

  // None for one that is only recorded.
  std::optional<Better> better() const;
  bool is_alike_on_siblings() const {
    return ranking && ranking->steadiness == Steadiness::kSteady;
  }
};

struct Limit {
  double fail_below = 0;
  double warn_below = 0;
  std::string source;
  std::optional<double> impossible_above;  // a faster reading shows only that the timing is wrong
  bool is_for_babelstream = false;         // AMD's own, for its best launch on uniform data
  std::optional<double> warn_above;        // of a time, which has no lines below
};

struct Breach {
  enum class Of {
    kUnit,  // the site's limit is in another one; this blocks the check
    kSiteLimit,
    kPossibility,  // no such hardware is that fast; this blocks it too
    kBuiltInLimit,
  };

  Of of;
  Severity severity;
  std::string message;
};

}  // namespace gpuqual
