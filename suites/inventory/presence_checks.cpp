// Passive checks: is this the node that it should be?
#include <algorithm>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/node/pcie.hpp"
#include "core/profiles/profile.hpp"
#include "fixtures/check/check.hpp"

namespace gpuqual {

namespace {

// What the GPUs that are left show of one that never came onto the bus.
std::optional<std::string> sign_of_absent_gpu(Check& check) {
  constexpr int kGpusOfBoard = 8;
  const std::vector<Gpu>& all = check.node().gpus;
  const Gpu& gpu = check.gpu();
  if (!check.node().absent.empty() || !check.profile().xgmi_required || is_in_guest(gpu))
    return std::nullopt;
  const auto devices = std::ranges::count_if(all, [&](const Gpu& other) {
    return other.device_id == gpu.device_id && is_first_listed(other, all);
  });
  if (devices % gpu.dies() != 0) {
    return fmt::format("the node has {} dies of the {}, which come in pairs", devices, gpu.sku);
  }
  if (devices >= kGpusOfBoard || gpu.shares_host_memory() ||
      check.architecture().lacks_xgmi_link_states) {
    return std::nullopt;
  }
  std::optional<XgmiPorts> ports;
  try {
    ports = check.monitor().call(gpu.index, request::CountXgmiLinks(), 1s);
  } catch (const MonitorTimeout&) {
    return std::nullopt;  // Telemetry.Answers reports it
  }
  if (!ports || ports->up >= devices || ports->up + ports->down < kGpusOfBoard - 1)
    return std::nullopt;
  return fmt::format("GPU {} has xGMI links for {} peers, and the node has only {} of them",
                     gpu.index, kGpusOfBoard - 1, devices - 1);
}

}  // namespace

GPUQUAL_CHECK(Node, GpusPresent,
              .purpose = "Every GPU that the node should have can be used for compute",
              .level = Level::kHealth, .finding = kind::kMissingGpu, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  check.expect(!check.node().gpus.empty(), "the driver lists no GPU");
  for (const AbsentGpu& gpu : check.node().absent) {
    // Node.PartitionsPresent has the partitions.
    if (!gpu.withheld && !gpu.is_partition) check.fail(gpu.describe(), gpu.address());
  }
  const Recollection past = check.setup().recollection.value_or(Recollection());
  if (const auto sign = past.gpus_are_accepted ? std::nullopt : sign_of_absent_gpu(check))
    check.fail(*sign);
  if (!past.gpus_are_accepted) {
    check.not_judged("count",
                     "the count of GPUs is unchecked, until a run's --expect or `gpuqual "
                     "acknowledge` confirms it");
  }
  // A run always names the GPUs, and judges those that are withheld by itself.
  for (const AbsentGpu& gpu : check.node().absent) {
    if (gpu.withheld && !gpu.is_for_guest && check.options().gpus.empty())
      check.block(gpu.describe());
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
