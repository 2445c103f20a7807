#include "runner/user_tests/test_environment.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"

namespace gpuqual {

std::optional<Xnack> own_xnack_mode(const UserTest& test) {
  static const RE2 kInCommand(R"((?:^|[\s;(])(?:--unset=|-u\s*)?HSA_XNACK(=["']?[01]|$))");
  std::optional<Xnack> mode;
  if (const auto set = test.environment.find("HSA_XNACK"); set != test.environment.end()) {
    mode = set->second == "1" ? Xnack::kOn : Xnack::kOff;
  }
  std::string before;
  for (const std::string& word : test.command) {
    std::string value;
    const bool unsets = before == "-u" || word.starts_with('-');
    if (RE2::PartialMatch(word, kInCommand, &value) && (!value.empty() || unsets))
      mode = value.ends_with('1') ? Xnack::kOn : Xnack::kOff;
    before = word;
  }
  return mode;
}

std::vector<std::string> own_masks(const UserTest& test) {
  std::vector<std::string> masks;
  for (const std::string name : kGpuMasks) {
    const auto sets_it = [&](const std::string& word) {
      return word.find(name + "=") != std::string::npos;
    };
    if (test.environment.contains(name) || std::ranges::any_of(test.command, sets_it))
      masks.push_back(name);
  }
  return masks;
}

std::optional<Environment> gpu_mask(const std::vector<Gpu>& gpus, const Inventory& node) {
  Environment mask;
  for (const char* name : kGpuMasks) {
    if (getenv(name) != nullptr) mask[name] = std::nullopt;
  }
  if (gpus.size() == node.in_runtime_order().size()) return mask;
  if (gpus.front().is_amd()) {
    mask["ROCR_VISIBLE_DEVICES"] = node.rocr_mask(gpus);
    return mask["ROCR_VISIBLE_DEVICES"] ? std::optional(mask) : std::nullopt;
  }
  const auto numbers = texts_of(gpus, [](const Gpu& gpu) { return std::to_string(gpu.index); });
  mask["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  mask["CUDA_VISIBLE_DEVICES"] = join(numbers, ",");
  return mask;
}

std::optional<NotRun> why_not_run(const UserTest& test, std::optional<Xnack> xnack,
                                  const std::vector<Gpu>& gpus, const Inventory& node) {
  if (test.is_disabled) return NotRun{Status::kSkip, "it is disabled"};
  if (test.why_unrunnable) return NotRun{Status::kBlocked, *test.why_unrunnable};
  // The tests of this mode still need their fixtures.
  if (const auto own = own_xnack_mode(test);
      own && xnack && own != xnack && !test.serves_others()) {
    return NotRun{Status::kSkip,
                  fmt::format("it sets HSA_XNACK itself, for XNACK {}", to_string(*own))};
  }
  for (const std::string& file : test.required_files) {
    std::error_code ignored;
    if (!exists(std::filesystem::path(test.folder) / file, ignored))
      return NotRun{Status::kBlocked, fmt::format("its required file {} is missing", file)};
  }
  const std::optional<Environment> mask = gpu_mask(gpus, node);
  if (!mask) return NotRun{Status::kBlocked, "the GPUs have no unique ids to choose them by"};
  for (const std::string& name : own_masks(test)) {
    if (!mask->contains(name) || !mask->at(name)) continue;
    return NotRun{
        Status::kBlocked,
        fmt::format("it sets {} itself, and so could take a GPU that this run leaves out", name)};
  }
  return std::nullopt;
}

Environment environment_of(const UserTest& test, std::optional<Xnack> xnack,
                           const std::vector<Gpu>& gpus, const Inventory& node) {
  Environment environment = test.environment;
  environment.merge(gpu_mask(gpus, node).value());
  if (xnack) environment.try_emplace("HSA_XNACK", xnack == Xnack::kOn ? "1" : "0");
  return environment;
}

}  // namespace gpuqual
