#include "runner/supervisor/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/node/runtime_pm.hpp"

namespace gpuqual {
namespace {

void fill_in(std::string& advice, std::string_view placeholder, const std::string& value) {
  const size_t at = advice.find(placeholder);
  if (at != advice.npos) advice.replace(at, placeholder.size(), value);
}

bool follows_idle_time(const Finding& finding, const Run& run) {
  if (finding.kind == kind::kWakeFailure) return true;
  if (finding.kind != kind::kHang || !finding.source) return false;
  if (finding.source->check.starts_with("Wake.")) return true;
  return std::ranges::any_of(run.in_flight, [&](const Run::InFlight& running) {
    const Result& result = running.result;
    // A trial of `repro` waits before its command. In a run, only the Wake checks use `--idle`.
    const bool waited = result.check == "Command" && run.start.idle_seconds > 0.0;
    return result == *finding.source &&
           (waited || result.telemetry.deepest_sleep_state == SleepState::kRuntimeSuspend);
  });
}

// Of the finding's GPU, or of any if it names none.
bool may_suspend(const Finding& finding, const Run& run, const std::filesystem::path& root) {
  return std::ranges::any_of(run.node.gpus, [&](const Gpu& gpu) {
    return gpu.is_amd() && finding.pci.value_or(gpu.pci) == gpu.pci &&
           has_runtime_pm(sysfs::pci_device(gpu.device_pci(), root));
  });
}

// The node's own mask without GFXOFF; none if that is off already.
std::optional<std::string> parameter_against_gfxoff(const NodeSeen& node) {
  constexpr uint64_t kGfxOffBit = 0x8000;
  const auto found = node.amdgpu_parameters.find("ppfeaturemask");
  if (found == node.amdgpu_parameters.end()) return std::nullopt;
  const auto mask = parse_number(found->second);
  if (!mask || (*mask & kGfxOffBit) == 0) return std::nullopt;
  return fmt::format("amdgpu.ppfeaturemask={:#010x}", *mask & ~kGfxOffBit);
}

std::vector<std::string> boot_parameters(const Finding& finding, const Run& run,
                                         const std::filesystem::path& root) {
  const bool after_idle = follows_idle_time(finding, run);
  const bool stays_off = finding.kind == kind::kResumeFailed || finding.kind == kind::kDeviceLost;
  std::vector<std::string> parameters;
  if (const auto mask = parameter_against_gfxoff(run.node); mask && after_idle) {
    parameters.push_back(*mask);
  }
  if ((after_idle || stays_off) && may_suspend(finding, run, root)) {
    parameters.emplace_back("amdgpu.runpm=0");
  }
  return parameters;
}

}  // namespace

void fit_advice(Finding& finding, const Run& run, const std::filesystem::path& folder,
                const std::filesystem::path& root) {
  std::string& advice = finding.advice;
  std::error_code no_working_folder;
  const std::filesystem::path whole = absolute(folder, no_working_folder).lexically_normal();
  const std::filesystem::path& shown = no_working_folder ? folder : whole;
  fill_in(advice, "--from DIR", "--from " + shell_command({shown.string()}));
  fill_in(advice, "the run's logs/ folder", (shown / "logs/").string());
  if (const Gpu* gpu = run.node.at(finding.pci)) {
    const std::filesystem::path ras = sysfs::pci_device(gpu->device_pci()) / "ras/";
    fill_in(advice, "the GPU's ras/ folder in sysfs", ras.string());
    fill_in(advice, "ras/gpu_vram_bad_pages from sysfs", (ras / "gpu_vram_bad_pages").string());
  }
  const std::vector<std::string> parameters = boot_parameters(finding, run, root);
  if (parameters.empty()) return;
  const std::string workaround = fmt::format(
      " For trouble after idle time, booting with `{}` is a reported workaround, not a proven "
      "cure.",
      join(parameters, " "));
  // A finding that is handed on from another run has been here before.
  if (!advice.ends_with(workaround)) advice += workaround;
}

}  // namespace gpuqual
