#include "runner/supervisor/inventory_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/judge/power_settings.hpp"
#include "core/node/power/state_folder.hpp"
#include "core/node/slurm_job.hpp"

namespace gpuqual {
namespace {

void note_left_to_other_jobs(const std::string& pci, const std::string& what, Recorder& recorder) {
  recorder.record(make_finding(kind::kGpuWithheld, pci, what, Severity::kInfo));
}

// A GPU that was not tested is no pass, unless Slurm gave it to someone else.
void judge_withheld(const Inventory& node, const std::vector<Gpu>& tested, Recorder& recorder) {
  const bool has_its_share =
      is_in_slurm_job() && !tested.empty() && tested.size() >= count_of_slurm_gpus();
  for (const AbsentGpu& gpu : node.absent) {
    if (!gpu.withheld) continue;
    if (gpu.is_for_guest || has_its_share) {
      note_left_to_other_jobs(gpu.pci, gpu.describe(), recorder);
      continue;
    }
    recorder.report(kind::kGpuWithheld, gpu.pci, gpu.describe());
    if (!tested.empty()) recorder.record(Result{{"Withheld"}, Status::kBlocked, gpu.describe()});
  }
  for (const Gpu& gpu : node.gpus) {
    if (std::ranges::count(tested, gpu.index, &Gpu::index) > 0) continue;
    note_left_to_other_jobs(gpu.pci, fmt::format("GPU {} is not this Slurm job's", gpu.index),
                            recorder);
  }
}

}  // namespace

void judge_presence(const Inventory& node, const std::vector<Gpu>& tested,
                    const RunOptions& options, const Site& site, Recorder& recorder) {
  // A job that has asked for no GPU says nothing against the node.
  const bool job_has_none = is_in_slurm_job() && count_of_slurm_gpus() == 0 &&
                            !node.absent.empty() &&
                            std::ranges::all_of(node.absent, &AbsentGpu::withheld);
  if (node.has_only_unsupported()) {
    recorder.report(kind::kUnsupportedGpu, std::nullopt, *node.why_no_gpus);
    recorder.record(
        Result{{"Unsupported"}, Status::kBlocked, "no GPU here is of a kind that gpuqual tests"});
  } else if (node.why_no_gpus && !job_has_none) {
    recorder.report(kind::kNoGpu, std::nullopt, *node.why_no_gpus);
  }
  if (node.why_no_gpus && job_has_none)
    recorder.record(Result{{"Withheld"}, Status::kBlocked, "this Slurm job was given no GPU"});
  if (node.driver_is_silent) recorder.report(kind::kSmiHang, std::nullopt, *node.why_no_gpus);

  const std::vector<std::string>& named = options.checks.gpus;
  const auto is_lost = [&](const std::string& name) { return node.is_lost(name); };
  if (named.empty() || std::ranges::any_of(named, is_lost)) {
    for (const AbsentGpu& gpu : node.absent) {
      if (!gpu.withheld) recorder.report(gpu.finding_kind(), gpu.address(), gpu.describe());
    }
  }
  if (named.empty()) judge_withheld(node, tested, recorder);

  if (!options.expect) return;
  if (const auto mismatch = NodeName::parse(*options.expect, site.profiles()).mismatch(node.gpus)) {
    recorder.report(kind::kUnexpectedNode, std::nullopt, *mismatch);
  }
}

void warn_of_power_settings(const std::vector<Gpu>& tested, const std::vector<CheckSpec>& checks,
                            const Site& site, Recorder& recorder) {
  if (std::ranges::count(checks, std::string("Node.PowerSettings"), &CheckSpec::name) > 0) return;
  const std::vector<std::string> changed_by_a_run = recorded_packages(state_folder());
  for (const Gpu& gpu : tested) {
    if (std::ranges::count(changed_by_a_run, gpu.package) > 0) continue;
    for (Finding finding : judge_power_settings(gpu, site)) {
      finding.severity = Severity::kWarn;
      recorder.record(std::move(finding));
    }
  }
}

}  // namespace gpuqual
