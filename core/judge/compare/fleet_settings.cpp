#include <fmt/format.h>

#include <algorithm>

#include "core/judge/compare/comparison.hpp"
#include "core/judge/compare/fleet.hpp"

namespace gpuqual {
namespace {

// Who has which value of each setting, among the nodes or the GPUs of one model.
class SettingCensus {
 public:
  void add(RunPart part, const TextMap& settings) {
    parts_.push_back(part);
    for (const auto& [setting, value] : settings) holders_[setting][value].push_back(part);
  }

  // Every value but the commonest is odd. One who lacks a setting could not read it.
  void report_known(std::vector<OddSetting>& odd) const {
    for (const auto& [setting, values] : holders_) {
      const auto& [usual, parts] = commonest(values);
      report_others(setting, usual, parts.size(), odd);
    }
  }

  // One who lacks a setting was not given it. Provisioning gives each host settings of its own,
  // so a value is odd only against a majority.
  void report_given(std::vector<OddSetting>& odd) const {
    for (const auto& [setting, values] : holders_) {
      std::vector<RunPart> have;
      for (const auto& [value, parts] : values) have.insert(have.end(), parts.begin(), parts.end());
      const auto& [usual, parts] = commonest(values);
      if (2 * have.size() < parts_.size()) {
        report_others(setting, kParameterAbsent, parts_.size() - have.size(), odd);
      } else if (2 * parts.size() > parts_.size()) {
        report_others(setting, usual, parts.size(), odd);
        OddSetting lack{setting, kParameterAbsent, usual, parts.size()};
        std::ranges::sort(have);
        std::ranges::set_difference(parts_, have, std::back_inserter(lack.where));
        if (!lack.where.empty()) odd.push_back(std::move(lack));
      }
    }
  }

 private:
  using Holders = std::map<std::string, std::vector<RunPart>>;  // by value

  static const Holders::value_type& commonest(const Holders& values) {
    // A tie goes to the last, which tends to be the later version or the fuller node.
    return *std::ranges::max_element(values.rbegin(), values.rend(), {},
                                     [](const auto& entry) { return entry.second.size(); });
  }

  void report_others(const std::string& setting, const std::string& usual, size_t usual_count,
                     std::vector<OddSetting>& odd) const {
    for (const auto& [value, parts] : holders_.at(setting)) {
      if (value != usual) odd.push_back({setting, value, usual, usual_count, parts});
    }
  }

  std::vector<RunPart> parts_;
  std::map<std::string, Holders> holders_;
};

struct ModelCensus {
  SettingCensus settings;
  SettingCensus kernel_parameters;
};

}  // namespace

void compare_fleet_settings(RunComparison& fleet) {
  std::map<std::string, ModelCensus> by_model;
  for (const RunDigest& run : fleet.runs) {
    if (run.node.gpus.empty()) continue;
    ModelCensus& census = by_model[model_of(run.node.gpus.front())];
    TextMap settings = software_of(run);
    settings["GPUs"] = kind_of(run.node);
    census.settings.add({&run}, settings);
    if (const auto parameters = kernel_parameters_of(run)) {
      census.kernel_parameters.add({&run}, *parameters);
    }
    for (const Gpu& gpu : run.node.gpus) {
      if (gpu.partition > 0) continue;
      TextMap of_gpu = firmware_of(gpu);
      if (gpu.memory_bytes > 0 && !gpu.shares_host_memory()) {
        of_gpu["memory of " + kind_of(gpu)] = fmt::format("{:.0f} GiB", memory_gib_of(gpu));
      }
      by_model[model_of(gpu)].settings.add({&run, gpu.index}, of_gpu);
    }
  }
  for (const auto& [model, census] : by_model) {
    census.settings.report_known(fleet.odd_settings);
    census.kernel_parameters.report_given(fleet.odd_settings);
  }
}

}  // namespace gpuqual
