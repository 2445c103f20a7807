// The driver, HSA and HIP must describe the same GPU at one PCI address.
#include <bit>

#include "core/node/partitions.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/hip/amd/hsa_agent.hpp"
#include "fixtures/hip/device.hpp"
#include "gpuqual/buffer.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Identity, RuntimesAgree, .purpose = "HIP and HSA see the GPU that the driver lists",
              .finding = kind::kWrongIdentity) {
  const Gpu& gpu = check.gpu();
  const auto expect_same = [&](const char* runtime, const std::string& isa, int compute_units) {
    check.expect(isa.substr(0, isa.find(':')) == gpu.gfx && compute_units == gpu.compute_units,
                 fmt::format("{} sees {} with {} CUs, but the driver {} with {}; is "
                             "HSA_OVERRIDE_GFX_VERSION or a CU mask set?",
                             runtime, isa, compute_units, gpu.gfx, gpu.compute_units));
  };
  const hipDeviceProp_t hip = hip_properties(gpu);
  const HsaAgent hsa(gpu);
  expect_same("HIP", isa_name(hip), hip.multiProcessorCount);
  expect_same("HSA", hsa.isa_name(), hsa.compute_units());
  // HIP tells partitions apart only by their order, and HSA by their address.
  if (partitions_due(gpu, check.node().gpus) > 1 && !gpu.shares_host_memory()) {
    const Buffer<uint64_t> memory(1);
    check.expect(hsa.owns(std::bit_cast<uintptr_t>(memory.data())),
                 "HIP gave memory of another partition than this one, so its checks ran elsewhere");
  }
  check.note("isa", isa_name(hip));
}

}  // namespace gpuqual
