// What holding runs against each other shows. It points into the runs, which must outlive it.
#pragma once

#include <array>
#include <set>
#include <span>

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// A GPU of a run, or the run's whole node.
struct RunPart {
  const RunDigest* run = nullptr;
  int gpu = kWholeNode;

  auto operator<=>(const RunPart&) const = default;
};

struct RunPair {
  const RunDigest* before = nullptr;
  const RunDigest* after = nullptr;
  bool is_one_host = false;
};

enum class Deviation { kSlower, kGrown, kFailing, kWarning, kFaster, kRecovered };
GPUQUAL_DECLARE_ENUM(Deviation);

struct FigureGap {
  const FigureKey* key = nullptr;
  double value = 0;
  double reference = 0;  // the value before, or the median of like GPUs
  double margin = 0;     // the share of speed that noise can explain
  size_t among = 0;      // how many values that median is of; 0 for before and after

  // The share of speed that is lost against the reference; negative if it is gained.
  double lag() const;
};

struct Outlier {
  RunPart where;
  Deviation kind = Deviation::kSlower;
  const CheckKey* check = nullptr;
  std::optional<FigureGap> gap;  // if it is slower or faster, or a count has grown
  std::optional<Status> status;  // otherwise
  std::optional<Status> status_before;
};

// Something wrong that is not about one check.
struct NodeProblem {
  RunPart where;
  std::string kind;
  std::string message;
};

// A version, a firmware or a parameter that differs between before and after.
struct SettingChange {
  std::string setting;
  std::optional<std::string> before;  // none if that run does not say
  std::optional<std::string> after;
  std::vector<int> gpus;        // none for a setting of the node
  std::set<std::string> hosts;  // that have this change, in a comparison by host
};

// A value that some of a fleet have, and most of their like do not.
struct OddSetting {
  std::string setting;
  std::string value;
  std::string usual;
  size_t usual_count = 0;
  std::vector<RunPart> where;
};

// A card that is as bad in one slot as in another.
struct MovedCard {
  std::string name;  // its serial, or else its unique id
  std::vector<RunPart> where;
};

// One figure across the like GPUs of a fleet.
struct Distribution {
  static constexpr int kBins = 31;

  const FigureKey* key = nullptr;
  std::string among;  // the kind of GPU or node, and the slot where that matters
  size_t count = 0;
  double median = 0;
  double scatter = 0;  // the MAD, as a share of the median
  double margin = 0;
  double worst = 0;
  size_t outliers = 0;
  // From twice the margin behind to as far ahead. The ends take all that lies beyond.
  std::array<uint32_t, kBins> histogram{};
};

struct RunComparison {
  std::span<const RunDigest> runs;
  bool is_fleet = false;
  std::vector<std::string> hosts;  // of each run, in a comparison by host
  size_t earlier_runs = 0;         // that many of the first runs are from before
  std::vector<RunPair> pairs;
  size_t results_compared = 0;
  size_t figures_compared = 0;

  std::vector<Outlier> outliers;
  std::vector<NodeProblem> problems;
  std::vector<OddSetting> odd_settings;

  // None of these counts as something found.
  std::vector<Outlier> improvements;
  std::vector<MovedCard> moved_cards;
  std::vector<SettingChange> changes;
  std::vector<Distribution> distributions;
  std::vector<std::string> notes;  // on what could not be judged

  bool is_by_host() const { return !hosts.empty(); }
  bool found_something() const;
  // 1 if it found something; else 0, or kExitBadInput if nothing could be compared.
  int exit_code() const;
};

// What the second of two runs does worse or better than the first.
RunComparison compare_before_and_after(std::span<const RunDigest, 2> runs);

struct TwoFolders {
  std::filesystem::path before;
  std::filesystem::path after;
  size_t earlier_runs = 0;  // that many of the first runs are in `before`
};

// The same for each host of two folders of runs. None if no host is in both.
std::optional<RunComparison> compare_by_host(std::span<const RunDigest> runs,
                                             const TwoFolders& folders);

// What stands out among any number of runs. Each is a node, even if host names repeat. Where the
// others are behind the first `earlier_runs` as a group, those are the reference for a figure.
RunComparison compare_fleet(std::span<const RunDigest> runs, size_t earlier_runs = 0);

// The last step of each of those.
void follow_moved_cards(RunComparison& comparison);

// None for a run that passed.
std::optional<NodeProblem> problem_of_verdict(const RunDigest& run);

// "8 x mi210, 104 CUs": the same for nodes whose checks of the whole node should be alike.
std::string kind_of(const NodeSeen& node);

// The value of a kernel parameter that a known command line lacks.
constexpr const char* kParameterAbsent = "not given";

// "kernel version", "hip version", "amdgpu.noretry" and so on. What is not known is absent.
TextMap software_of(const RunDigest& run);

// "kernel parameter iommu" and so on, less those that only say where a host boots from.
std::optional<TextMap> kernel_parameters_of(const RunDigest& run);

inline double memory_gib_of(const Gpu& gpu) {
  return static_cast<double>(gpu.memory_bytes) / (1 << 30);
}

// "firmware mec" and so on.
TextMap firmware_of(const Gpu& gpu);

// The level and whatever else of the command can move a result.
TextMap circumstances_of(const RunDigest& run);

}  // namespace gpuqual
