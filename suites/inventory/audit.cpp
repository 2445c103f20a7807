#include "suites/inventory/audit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/lists.hpp"
#include "core/model/pci_address.hpp"
#include "core/node/partitions.hpp"
#include "core/node/pcie.hpp"

namespace gpuqual {
namespace {

const Gpu* bearer_of(const Flaw& flaw, const std::vector<Gpu>& gpus) {
  const auto bearer = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return gpu.pci == flaw.pci || (flaw.whole_device && gpu.partition > 0 &&
                                   gpu.device_pci() == first_function(*flaw.pci));
  });
  return bearer == gpus.end() ? nullptr : &*bearer;
}

}  // namespace

void Audit::add(const Gpu& gpu, const std::string& what, bool fails) {
  flaws.push_back({gpu.pci, fmt::format("GPU {} {}", gpu.index, what), fails});
}

Audit Audit::concerning(const std::vector<Gpu>& gpus) const {
  Audit part = *this;
  const auto is_foreign = [&](const std::string& device) {
    return std::ranges::count(gpus, device, &Gpu::device_pci) == 0;
  };
  std::erase_if(part.judged, is_foreign);
  for (TextMap* reasons : {&part.left_out, &part.unread}) {
    std::erase_if(*reasons, [&](const auto& entry) { return is_foreign(entry.first); });
  }
  std::erase_if(part.flaws,
                [&](const Flaw& flaw) { return flaw.pci && bearer_of(flaw, gpus) == nullptr; });
  for (Flaw& flaw : part.flaws) {
    if (flaw.pci) flaw.pci = bearer_of(flaw, gpus)->pci;
  }
  return part;
}

std::vector<std::vector<Gpu>> devices_by_model(const std::vector<Gpu>& gpus) {
  std::map<std::pair<int, int>, std::vector<Gpu>> by_model;
  for (const Gpu& gpu : gpus) {
    if (is_first_listed(gpu, gpus)) by_model[{gpu.device_id, gpu.revision}].push_back(gpu);
  }
  return values_of(by_model);
}

Audit audit_partitions(const Inventory& node) {
  Audit audit;
  for (const Gpu& gpu : node.gpus) {
    if (partitions_due(gpu, node.gpus) > 1) {
      audit.judge(gpu);
    } else {
      audit.leave_out(gpu, gpu.virtual_function ? "the host chooses a guest's partitions"
                                                : "the GPU is not partitioned");
    }
  }
  for (const AbsentGpu& gpu : node.absent) {
    if (gpu.is_partition && !gpu.withheld) audit.flaws.push_back({gpu.pci, gpu.describe()});
  }
  return audit;
}

}  // namespace gpuqual
