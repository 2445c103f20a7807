// Passive checks: is this the node that it should be?
#include "core/base/text.hpp"
#include "core/profiles/profile.hpp"
#include "fixtures/check/check.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Node, GpusPresent, .purpose = "Every GPU on the PCI bus can be used for compute",
              .level = Level::kHealth, .finding = kind::kMissingGpu, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  check.expect(!check.node().gpus.empty(), "the driver lists no GPU");
  for (const AbsentGpu& gpu : check.node().absent) {
    if (gpu.is_partition && !gpu.withheld) continue;  // Node.PartitionsPresent has these
    check.report(gpu.finding_kind().severity, gpu.describe(), {gpu.finding_kind(), gpu.pci});
  }
}

GPUQUAL_CHECK(Identity, MatchesProfile, .purpose = "Target, CUs and memory are those of the SKU",
              .level = Level::kHealth, .finding = kind::kWrongIdentity,
              .runtime = Runtime::kNever) {
  const Gpu& gpu = check.gpu();
  if (!gpu.is_amd()) check.skip("only AMD GPUs have profiles");
  const Profile* profile = identify(gpu, check.profiles());
  if (profile == nullptr) {
    return check.warn(
        fmt::format("no profile has device id {:#06x}, revision {:#04x}, so one was derived: {}",
                    gpu.device_id, gpu.revision, describe_derived_profile(gpu)),
        kind::kUnknownSku);
  }
  const std::vector<std::string> wrong = differences(gpu, *profile);
  check.expect(wrong.empty(), fmt::format("this {} has {} (profile from {})", profile->sku,
                                          join(wrong, "; "), profile->source));
  if (gpu.memory_bytes == 0) check.block("the driver does not give the size of its memory");
}

}  // namespace gpuqual
