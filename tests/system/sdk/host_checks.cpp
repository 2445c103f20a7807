// The parts of the SDK that examples/site_check does not use. ci/test-examples holds the outcomes.
#include <gtest/gtest.h>

#include "gpuqual/check.hpp"

namespace gpuqual {
namespace {

constexpr FindingKind kLooseCable{
    .name = "loose-cable", .meaning = "A power cable is loose.", .advice = "Reseat the cable."};

GPUQUAL_CHECK(Rack, EachGpuKeepsData, .purpose = "Passes", .scope = Scope::kNode) {
  for (const GpuInfo& gpu : check.gpu_infos()) {
    check.step_on(gpu, "a round trip");
    HIP_CHECK(hipSetDevice(check.hip_device_of(gpu)));
    std::string pci(32, '\0');
    HIP_CHECK(hipDeviceGetPCIBusId(pci.data(), 32, check.hip_device_of(gpu)));
    check.expect(pci.starts_with(gpu.pci), "HIP's device is at " + pci, gpu.pci);
    const Buffer<int> kept(std::vector{gpu.index});
    check.expect("the index", compare_exact(kept.download(), [&](size_t) { return gpu.index; }));
    check.note("GPU " + std::to_string(gpu.index), gpu.sku + ' ' + gpu.gfx);
  }
}

GPUQUAL_CHECK(Rack, OwnFinding, .purpose = "Fails", .runtime = Runtime::kNever) {
  check.fail("12 V is low", kLooseCable);
}

GPUQUAL_CHECK(Rack, Assertion, .purpose = "Fails", .runtime = Runtime::kNever) {
  EXPECT_EQ(check.gpu_info().compute_units, 1);
}

GPUQUAL_CHECK(Rack, JudgesNothing, .purpose = "Is blocked", .runtime = Runtime::kNever) {
  check.note("sku", check.gpu_info().sku);
}

}  // namespace
}  // namespace gpuqual
