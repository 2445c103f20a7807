#include "core/judge/outcomes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/text.hpp"

namespace gpuqual {

CaseTable cases_of(const Run& run) {
  CaseTable cases;
  for (size_t i = 0; i < run.results.size(); ++i) {
    const Result& result = run.results[i];
    CaseRounds& entry = cases[key_of(result)];
    entry.rounds.push_back(i);
    if (entry.worst == nullptr || result.status > entry.worst->status) entry.worst = &result;
  }
  return cases;
}

bool Measured::is_worse_than(const Measured& other) const {
  if (figure->status != other.figure->status) return figure->status > other.figure->status;
  if (figure->better() == Better::kHigher) return figure->value < other.figure->value;
  return figure->better() == Better::kLower && figure->value > other.figure->value;
}

std::vector<Measured> worst_figures(const Run& run) {
  using Key = std::tuple<std::string_view, std::string_view, std::optional<Xnack>,
                         std::optional<Condition>, std::optional<int>>;
  std::map<Key, Measured> worst;
  for (const Result& result : run.results) {
    for (const Measurement& figure : result.measurements) {
      if (!std::isfinite(figure.value)) continue;
      const Measured measured{&result, &figure};
      const Key key{result.check, figure.name, result.xnack, result.condition, result.gpu};
      Measured& kept = worst.try_emplace(key, measured).first->second;
      if (measured.is_worse_than(kept)) kept = measured;
    }
  }
  return values_of(worst);
}

const Result* result_behind(const Run& run, const Finding& finding) {
  for (const Result& result : run.results) {
    if (result.repeat && finding.source == static_cast<const Case&>(result)) return &result;
  }
  return nullptr;
}

std::string gpu_at(const Run& run, const std::string& pci) {
  const Gpu* gpu = run.node.at(pci);
  if (gpu == nullptr) return pci;
  const std::string names = gpu->hip_index ? ", " + runtime_names(*gpu) : "";
  return fmt::format("GPU {} ({}){}", gpu->index, pci, names);
}

std::string name_gpus(std::vector<int> indices) {
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] - 1 == indices[last]) ++last;
    ranges.push_back(first == last ? std::to_string(indices[first])
                                   : fmt::format("{}-{}", indices[first], indices[last]));
  }
  return (indices.size() == 1 ? "GPU " : "GPUs ") + join(ranges);
}

}  // namespace gpuqual
