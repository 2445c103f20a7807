// Passive checks of how the GPUs are set up and attached. The rules are in audit_*.cpp.
#include <thread>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "fixtures/check/check.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

// "0000:03:00.0, 0000:23:00.0: the GPU is not partitioned"
std::string by_reason(const TextMap& reasons) {
  std::map<std::string, std::vector<std::string>> devices;
  for (const auto& [device, reason] : reasons) devices[reason].push_back(device);
  const auto parts = texts_of(devices, [&](const auto& reason, const auto& some) {
    return join_at_most(some, 2) + ": " + reason;
  });
  return join(parts, "; ");
}

std::string why_none_was_judged(const Audit& audit) {
  std::set<std::string> reasons;
  for (const auto& [device, reason] : audit.left_out) reasons.insert(reason);
  return reasons.size() == 1 ? *reasons.begin() : by_reason(audit.left_out);
}

const Inventory& amd_node(Check& check) {
  if (!check.gpu().is_amd()) check.skip("it reads what amdgpu shows");
  return check.node();
}

void report_audit(Check& check, const Audit& audit) {
  for (const Flaw& flaw : audit.flaws) {
    check.report(flaw.fails ? Severity::kFail : Severity::kWarn, flaw.message, flaw.pci);
  }
  if (!audit.unread.empty()) check.block(by_reason(audit.unread));
  if (audit.judged.empty() && audit.flaws.empty()) check.skip(why_none_was_judged(audit));
  if (!audit.left_out.empty()) check.not_judged("some devices", by_reason(audit.left_out));
  if (audit.flaws.empty()) check.expect(!audit.judged.empty(), "no GPU was judged");
}

void report_for_selected(Check& check, const Audit& audit) {
  report_audit(check, audit.concerning(check.gpus()));
}

// Each GPU that does not answer costs seconds, which a health hook lacks, so one ends the asking.
// Telemetry.Answers reports it. One that was not selected does not cost the others their turn.
Audit with_live_xgmi(Check& check, Audit audit) {
  TextMap unanswered;
  bool selected_hangs = false;
  audit_live_xgmi(audit, check.node(), [&](const Gpu& gpu) -> std::optional<int> {
    const bool selected = std::ranges::count(check.gpus(), gpu.device_pci(), &Gpu::device_pci) > 0;
    try {
      if (selected ? !selected_hangs : unanswered.empty()) {
        check.step("read the xGMI links of GPU " + std::to_string(gpu.index), kMonitorPatience);
        const auto ports = check.monitor().call(gpu.index, request::CountXgmiLinks());
        return ports ? std::optional(ports->up) : std::nullopt;
      }
    } catch (const MonitorTimeout&) {
      selected_hangs = selected;
    }
    unanswered[gpu.device_pci()] = "its xGMI links were not read, since a GPU does not answer";
    return std::nullopt;
  });
  for (const auto& [device, reason] : unanswered) audit.unread[device] = reason;
  return audit;
}

}  // namespace

#define GPUQUAL_INVENTORY_CHECK(Name, its_kind, text)                                          \
  GPUQUAL_CHECK(Node, Name, .purpose = (text), .level = Level::kHealth, .finding = (its_kind), \
                .scope = Scope::kNode, .runtime = Runtime::kNever)

// Like a lost GPU, a lost partition is reported whichever others were selected.
GPUQUAL_INVENTORY_CHECK(PartitionsPresent, kind::kMissingPartition,
                        "A partitioned GPU has all its partitions") {
  report_audit(check, audit_partitions(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(SiblingsAlike, kind::kUnlikeSiblings,
                        "GPUs of one model have the same CUs, memory and partition mode") {
  report_for_selected(check, audit_siblings(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(FirmwareAlike, kind::kOddFirmware,
                        "GPUs of one model have the same VBIOS and firmware") {
  report_for_selected(check, audit_firmware(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(PcieLinks, kind::kPcieDowntrain,
                        "Every PCIe link above a GPU has its full speed and width") {
  report_for_selected(check, audit_pcie_links(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(XgmiLinks, kind::kXgmi, "xGMI hives have all their GPUs and links") {
  const Audit at_start = audit_xgmi(amd_node(check), check.profiles());
  Audit audit = with_live_xgmi(check, at_start);
  if (audit.flaws.size() > at_start.flaws.size()) {
    // A link also reads as down for a moment while it recovers.
    std::this_thread::sleep_for(100ms);
    audit = with_live_xgmi(check, at_start);
  }
  report_for_selected(check, audit);
}

GPUQUAL_INVENTORY_CHECK(BarSize, kind::kSmallBar,
                        "All of a GPU's memory can be addressed from outside") {
  report_for_selected(check, audit_bars(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(PcieAtomics, kind::kPcieAtomics, "The path to the host carries atomics") {
  report_for_selected(check, audit_pcie_atomics(amd_node(check)));
}

GPUQUAL_INVENTORY_CHECK(NumaNode, kind::kNumaNode,
                        "Each GPU is on a NUMA node with CPUs and memory") {
  report_for_selected(check, audit_numa(amd_node(check)));
}

}  // namespace gpuqual
