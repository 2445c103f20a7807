// Counts the troubled lines of a log by kind and device, and works out which GPU each concerns.
#include "diagnosis/sightings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/base/text.hpp"
#include "core/model/finding.hpp"
#include "diagnosis/line_matcher.hpp"

namespace gpuqual::diagnosis {
namespace {

constexpr size_t kEvidenceBytes = 400;
constexpr uint64_t kEveryLine = std::numeric_limits<uint64_t>::max();

std::string quote_evidence(const Sighting& sighting) {
  std::string_view line = sighting.line;
  if (line.size() <= kEvidenceBytes) return std::string(line);
  const size_t match =
      sighting.pattern.regex.empty() ? 0 : match_span(sighting.pattern, line).first;
  const size_t start = whole_characters(line, match - std::min(match, kEvidenceBytes / 2)).size();
  line.remove_prefix(start);
  return fmt::format("{}{}{}", start > 0 ? "..." : "", whole_characters(line, kEvidenceBytes),
                     line.size() > kEvidenceBytes ? "..." : "");
}

}  // namespace

void Sightings::Tally::count(const Sighting& sighting) {
  if (lines == 0) first_line = sighting.line_number;
  if (lines == 0 || sighting.severity > severity) {
    severity = sighting.severity;
    evidence = quote_evidence(sighting);
    advice = sighting.pattern.advice;
  }
  inferred = !sighting.device;
  ++lines;
}

void Sightings::Tally::merge(const Tally& other) {
  if (lines == 0) {
    *this = other;
    return;
  }
  if (other.severity > severity || (other.severity == severity && other.first_line < first_line)) {
    severity = other.severity;
    evidence = other.evidence;
    advice = other.advice;
  }
  lines += other.lines;
  first_line = std::min(first_line, other.first_line);
  inferred = inferred && other.inferred;
}

void Sightings::add(const Sighting& sighting, const PciTopology& topology) {
  Key key{sighting.pattern.kind.name, sighting.device,
          sighting.pattern.is_conditional() ? &sighting.pattern : nullptr};
  if (sighting.device) {
    // Any device may yet turn out to be a GPU, but memory must not grow with the log.
    const bool room = tallies_.size() < 4 * PciTopology::kMaxDevices;
    if (room || topology.leads_to_gpu(*sighting.device)) tallies_[key].count(sighting);
    return;
  }
  assign_waiting(sighting.line_number - std::min(sighting.line_number, kNearby), std::nullopt);
  if (sighting.line_number - incident_line_ <= kNearby) key.device = incident_gpu_;
  auto waiting = std::ranges::find(waiting_, key, &Waiting::key);
  if (waiting == waiting_.end()) waiting = waiting_.insert(waiting, {key, {}});
  waiting->tally.count(sighting);
}

void Sightings::add_incident(PciAddress gpu, uint64_t line_number) {
  assign_waiting(line_number - std::min(line_number, kNearby), std::nullopt);
  assign_waiting(kEveryLine, gpu);
  incident_gpu_ = gpu;
  incident_line_ = line_number;
}

void Sightings::assign_waiting(uint64_t before_line, std::optional<PciAddress> gpu) {
  auto waiting = waiting_.begin();
  for (; waiting != waiting_.end() && waiting->tally.first_line < before_line; ++waiting) {
    if (gpu) waiting->key.device = gpu;
    tallies_[waiting->key].merge(waiting->tally);
  }
  waiting_.erase(waiting_.begin(), waiting);
}

// Other devices' trouble, and lines whose condition the input does not meet.
void Sightings::drop_unfounded(const PciTopology& topology, Clues seen) {
  const auto init_failed = [&](std::optional<PciAddress> gpu) {
    return std::ranges::any_of(tallies_, [&](const auto& entry) {
      const Key& key = entry.first;
      return key.kind == kind::kInitFailed && (!gpu || !key.device || key.device == gpu);
    });
  };
  // ROCm's programs speak of CUDA and NVIDIA too, and NVIDIA's seldom of ROCm.
  const bool is_rocm = seen.has_any({Clue::kRocm, Clue::kDriver});
  if (is_rocm) seen.add(Clue::kRocm);
  const auto shows = [&](Clue clue) {
    return seen.has(clue) && !(clue == Clue::kNvidia && is_rocm);
  };
  std::erase_if(tallies_, [&](const auto& entry) {
    const auto& [kind, device, pattern] = entry.first;
    if (device && !topology.leads_to_gpu(*device)) return true;
    if (pattern == nullptr) return false;
    return (pattern->needs == Needs::kFailedInit && !init_failed(device)) ||
           (pattern->only_with && !shows(*pattern->only_with)) ||
           (pattern->unless && shows(*pattern->unless));
  });
}

// A program that meets trouble goes on to print several errors, each vaguer than the one before.
void Sightings::drop_explained() {
  const auto vagueness = [](const Key& key) {
    if (key.conditional == nullptr || !key.conditional->is_symptom) return 0;
    return key.kind == kind::kRuntimeError ? 2 : 1;
  };
  int clearest = 2;
  for (const auto& [key, tally] : tallies_) {
    const bool explains = tally.severity == Severity::kFail || key.kind == kind::kKernelCache ||
                          key.kind == kind::kDriverMismatch || key.kind == kind::kXnackRefused;
    if (explains) clearest = std::min(clearest, vagueness(key));
  }
  std::erase_if(tallies_, [&](const auto& entry) { return vagueness(entry.first) > clearest; });
}

// With each bridge's trouble under the GPU behind it.
std::map<Sightings::Key, Sightings::Tally> Sightings::by_gpu(const PciTopology& topology,
                                                             Clues seen) const {
  Sightings all = *this;
  all.assign_waiting(kEveryLine, std::nullopt);
  all.drop_unfounded(topology, seen);
  all.drop_explained();

  std::map<Key, Tally> merged;
  for (auto& [key, tally] : all.tallies_) {
    std::optional<PciAddress> gpu = key.device ? topology.gpu_at(*key.device) : std::nullopt;
    tally.inferred = tally.inferred || gpu != key.device;
    if (!gpu) gpu = topology.only_gpu();
    merged[{key.kind, gpu}].merge(tally);
  }
  for (const auto& [key, tally] : merged) {
    // An excerpt can start after the line that announced the reset.
    if (key.kind == kind::kResetFailed)
      merged.try_emplace({kind::kGpuReset.name, key.device}, tally);
  }
  return merged;
}

std::vector<Finding> Sightings::findings(const PciTopology& topology, Clues seen) const {
  const auto merged = by_gpu(topology, seen);
  std::vector<std::pair<Key, Tally>> ordered(merged.begin(), merged.end());
  std::ranges::stable_sort(ordered, [](const auto& a, const auto& b) {
    return a.second.first_line < b.second.first_line;
  });

  std::vector<Finding> findings;
  for (const auto& [key, tally] : ordered) {
    Finding finding =
        make_finding(*find_kind(key.kind), std::nullopt, printable(tally.evidence), tally.severity);
    if (!tally.advice.empty()) finding.advice = tally.advice;
    if (key.device) finding.pci = to_string(*key.device);
    if (tally.lines > 1) finding.message += fmt::format(" ({} such lines)", tally.lines);
    if (key.device && tally.inferred) finding.message += " (GPU inferred)";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace gpuqual::diagnosis
