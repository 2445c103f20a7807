#include "runner/supervisor/resume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <list>
#include <stdexcept>

#include "core/base/text.hpp"
#include "core/node/locked_record.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual {
namespace {

// A check that takes the node down would otherwise do so in every round.
std::optional<std::string> why_too_many_reboots(const Run& run) {
  constexpr int kMostCrashes = 3;
  constexpr size_t kMostReboots = 10;
  if (std::ranges::count(run.resumes, true, &Run::Resume::went_down) < kMostCrashes &&
      run.reboots() < kMostReboots) {
    return std::nullopt;
  }
  return "given up after " + counted(run.reboots(), "reboot");
}

std::string card_name(const Gpu& gpu) {
  if (gpu.serial) return fmt::format("the {} with serial {}", gpu.sku, *gpu.serial);
  return gpu.unique_id.empty() ? "a " + gpu.sku
                               : fmt::format("the {} with id {}", gpu.sku, gpu.unique_id);
}

// A serial that could be read only once is no change: the driver's read of the EEPROM can fail.
bool is_same_card(const Gpu& before, const Gpu& now) {
  return before.device_id == now.device_id && before.unique_id == now.unique_id &&
         (!before.serial || !now.serial || before.serial == now.serial);
}

// Returns the GPUs that are lost, which is a failure and no reason to refuse.
std::vector<AbsentGpu> require_same_cards(const NodeSeen& before, const Inventory& node) {
  // Many sites load the driver by hand, and its absence must not be charged to the cards.
  if (node.why_no_gpus && node.why_no_gpus->starts_with("no driver"))
    throw std::runtime_error("cannot resume yet: " + *node.why_no_gpus);
  std::vector<AbsentGpu> lost;
  std::vector<std::string> changes;
  for (const Gpu& gpu : before.gpus) {
    const auto now = std::ranges::find(node.gpus, gpu.pci, &Gpu::pci);
    const auto absent = std::ranges::find_if(node.absent, [&](const AbsentGpu& other) {
      return !other.withheld && (other.pci == gpu.pci || other.pci == gpu.device_pci());
    });
    if (now == node.gpus.end() && absent != node.absent.end()) {
      lost.push_back(*absent);
    } else if (now == node.gpus.end()) {
      changes.push_back(fmt::format("{} is no longer at {}", card_name(gpu), gpu.pci));
    } else if (!is_same_card(gpu, *now)) {
      changes.push_back(
          fmt::format("GPU {} was {}, and is {}", gpu.index, card_name(gpu), card_name(*now)));
    } else if (now->index != gpu.index || now->compute_partition != gpu.compute_partition ||
               now->memory_partition != gpu.memory_partition) {
      changes.push_back(fmt::format("GPU {} has another number or partition mode", gpu.index));
    }
  }
  for (const Gpu& gpu : node.gpus) {
    if (before.at(gpu.pci) == nullptr)
      changes.push_back(fmt::format("{} is new at {}", card_name(gpu), gpu.pci));
  }
  if (changes.empty()) return lost;
  if (node.why_no_gpus) throw std::runtime_error("cannot resume: " + *node.why_no_gpus);
  throw std::runtime_error(
      fmt::format("cannot resume, since the node's cards have changed: {}. Start a new run; "
                  "`gpuqual report` has what this one found",
                  join_at_most(changes, 4)));
}

std::vector<std::string> software_changes(const Run& run, const Inventory& node) {
  std::vector<std::string> changes;
  const auto compare = [&](const TextMap& before, const TextMap& now, const std::string& whose) {
    for (const auto& [name, version] : now) {
      const auto old = before.find(name);
      if (old == before.end() || old->second == version) continue;
      changes.push_back(fmt::format("{}{} from {} to {}", name, whose, old->second, version));
    }
  };
  compare(run.versions, node.versions, "");
  for (const Gpu& gpu : node.gpus) {
    if (const Gpu* before = run.node.at(gpu.pci))
      compare(before->firmware, gpu.firmware, fmt::format(" of GPU {}", gpu.index));
  }
  return changes;
}

}  // namespace

bool has_final_verdict(const Run& run) {
  return run.finished() && (!run.cut_short || why_too_many_reboots(run));
}

std::optional<std::string> record_resume(const Inventory& node, Recorder& recorder) {
  const Run& run = recorder.run();
  const RunStarted now = describe_start({}, {});
  const bool tells_cards_apart =
      std::ranges::any_of(run.node.gpus, [](const Gpu& gpu) { return !gpu.unique_id.empty(); });
  if (now.host != run.start.host && !tells_cards_apart) {
    throw std::runtime_error(
        fmt::format("cannot resume: the run is of {}, and this is {}", run.start.host, now.host));
  }
  std::vector<AbsentGpu> lost;
  if (!run.node.gpus.empty()) lost = require_same_cards(run.node, node);

  const std::optional<std::string> last_boot =
      run.resumes.empty() ? run.start.boot_id : run.resumes.back().boot_id;
  recorder.record(
      Resumed{now.started, now.boot_id, last_boot && now.boot_id && last_boot != now.boot_id});
  if (!last_boot || !now.boot_id) {
    recorder.record(make_finding(kind::kNodeRebooted, std::nullopt,
                                 "the boot id cannot be read, so the node may have gone down",
                                 Severity::kWarn));
  }
  if (const auto changes = software_changes(run, node); !changes.empty()) {
    recorder.report(kind::kChangedMidRun, std::nullopt,
                    "while the run was stopped, these changed: " + join_at_most(changes, 6));
  }
  for (const AbsentGpu& gpu : lost)
    recorder.report(gpu.finding_kind(), gpu.address(), gpu.describe());
  if (!lost.empty()) return "it could not go on: " + lost.front().describe();
  return why_too_many_reboots(run);
}

// From the end, since a round that has a case several times has done the first of them.
std::vector<Phase> rest_of_round(std::vector<Phase> plan, const Run& run) {
  std::list<Case> waiting = run.waiting;
  // NOLINTNEXTLINE(modernize-loop-convert): clang 15 cannot compile libstdc++'s views.
  for (auto phase = plan.rbegin(); phase != plan.rend(); ++phase) {
    for (Job& job : *phase) {
      for (size_t i = job.checks.size(); i-- > 0;) {
        const auto found = std::ranges::find(waiting, job.case_of(job.checks[i]));
        if (found != waiting.end()) {
          waiting.erase(found);
        } else {
          job.checks.erase(job.checks.begin() + static_cast<std::ptrdiff_t>(i));
        }
      }
    }
    std::erase_if(*phase, [](const Job& job) { return job.checks.empty(); });
  }
  std::erase_if(plan, [](const Phase& phase) { return phase.empty(); });
  return plan;
}

// The node's own memory would not do: it needs root, and a passing run clears a reset from it.
void move_bookmark(const CountsByDevice& counts, RunContext& context) {
  constexpr int64_t kNoRecord = std::numeric_limits<int64_t>::max();
  const Run& run = context.recorder.run();
  NodeMemory since;
  since.meet(context.node, boot_id(), unix_seconds_now());
  since.log = {run.bookmark.kernel_log.value_or(kNoRecord), kNoRecord};
  for (KnownDevice& device : since.devices) {
    const auto known = run.bookmark.counts.find(device.pci);
    if (known != run.bookmark.counts.end()) device.counts = known->second;
    device.counted_at = run.unix_time(run.bookmark_time).value_or(0);
  }
  // With another boot's id, it forgets the counts that a reboot clears and reads the whole log.
  if (run.bookmark_is_of_earlier_boot) since.boot_id = "earlier";
  const std::optional<std::string> why_unknown = take_a_look(since, context.node, counts);

  if (run.bookmark.kernel_log) {
    if (why_unknown) context.recorder.report(kind::kLogUnread, std::nullopt, *why_unknown);
    for (const KnownDevice& device : since.devices) {
      if (!counts.contains(device.pci)) continue;
      since.incidents.insert(since.incidents.end(), device.incidents.begin(),
                             device.incidents.end());
    }
    for (Incident& incident : since.incidents) {
      incident.finding.message += "; seen as the run was resumed";
      context.recorder.record(incident.finding);
    }
  }
  Bookmark bookmark{.kernel_log = since.log.sequence == kNoRecord ? -1 : since.log.sequence};
  for (const auto& [device, its_counts] : counts) {
    for (const auto& [name, count] : its_counts) {
      if (count) bookmark.counts[device][name] = *count;
    }
  }
  context.recorder.record(bookmark);
}

}  // namespace gpuqual
