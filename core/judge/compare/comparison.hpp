// What holding runs against each other shows. It points into the runs, which must outlive it.
#pragma once

#include <array>
#include <span>

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// A GPU of a run, or the run's whole node.
struct RunPart {
  const RunDigest* run = nullptr;
  int gpu = kWholeNode;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 15 misreads a defaulted comparison.
  auto operator<=>(const RunPart&) const = default;
};

enum class Deviation { kSlower, kFailing, kWarning, kFaster, kRecovered };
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
  std::optional<FigureGap> gap;  // if it is slower or faster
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
  std::vector<int> gpus;  // none for a setting of the node
};

// A value that some of a fleet have, and most of their like do not.
struct OddSetting {
  std::string setting;
  std::string value;
  std::string usual;
  size_t usual_count = 0;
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
  size_t results_compared = 0;
  size_t figures_compared = 0;

  std::vector<Outlier> outliers;
  std::vector<NodeProblem> problems;
  std::vector<OddSetting> odd_settings;

  // None of these counts as something found.
  std::vector<Outlier> improvements;
  std::vector<SettingChange> changes;
  std::vector<Distribution> distributions;
  std::vector<std::string> notes;  // on what could not be judged

  bool found_something() const;
  // 1 if it found something; else 0, or kExitBadInput if nothing could be compared.
  int exit_code() const;
};

// What the second of two runs does worse or better than the first.
RunComparison compare_before_and_after(std::span<const RunDigest, 2> runs);

// What stands out among any number of runs. Each is a node, even if host names repeat.
RunComparison compare_fleet(std::span<const RunDigest> runs);

// "8 x mi210, 104 CUs": the same for nodes whose checks of the whole node should be alike.
std::string kind_of(const NodeSeen& node);

// The value of a kernel parameter that a known command line lacks.
constexpr const char* kParameterAbsent = "not given";

// "kernel version", "hip version", "amdgpu.noretry" and so on. What is not known is absent.
TextMap software_of(const RunDigest& run);

// "kernel parameter iommu" and so on, less those that only say where a host boots from.
std::optional<TextMap> kernel_parameters_of(const RunDigest& run);

// "firmware mec" and so on.
TextMap firmware_of(const Gpu& gpu);

// The host, the level and whatever else of the command can move a result.
TextMap circumstances_of(const RunDigest& run);

}  // namespace gpuqual
