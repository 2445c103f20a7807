// What HIP_FORCE_DEV_KERNARG does for launches with large arguments. AdamW.Forms judges the setting
// that the node has; these two try the others, and advise.
#include "fixtures/hip/amd/hsa_agent.hpp"
#include "kernels/amd/argument_address.hpp"
#include "suites/slowdowns/adamw.hpp"

namespace gpuqual {
namespace {

bool arguments_are_on_device(const Gpu& gpu) {
  const Buffer<uintptr_t> address(std::vector<uintptr_t>{0});
  HIP_CHECK(kernels::store_argument_address(address.data()));
  return HsaAgent(gpu).owns(address.download().front());
}

void advise_on_arguments(Check& check, const std::string& if_fast, const std::string& if_slow) {
  AdamWStep step(check);
  const double foreach = step.time(AdamWForm::kForeach);
  const double cost = foreach / step.time(AdamWForm::kDeviceTable);
  check.measure("argument cost", cost, "x");
  check.note("advice", cost > kMostArgumentCost ? if_slow : if_fast);
}

}  // namespace

GPUQUAL_CHECK(AdamW, HostArguments, .purpose = "The cost of 4 KB of arguments in host memory",
              .level = Level::kStandard, .finding = kind::kSlowKernargs, .scope = Scope::kTogether,
              .environment = {{"HIP_FORCE_DEV_KERNARG", "0"}},
              .measures = {"foreach", "device table", "argument cost"},
              .units = {{"*", "us"}, {"argument cost", "x"}}, .seconds = 0.5) {
  advise_on_arguments(check, "HIP_FORCE_DEV_KERNARG=0 does no great harm here",
                      "avoid HIP_FORCE_DEV_KERNARG=0: large arguments are slow in host memory");
}

GPUQUAL_CHECK(AdamW, DeviceArguments, .purpose = "The cost of 4 KB of arguments in device memory",
              .level = Level::kStandard, .finding = kind::kSlowKernargs, .scope = Scope::kTogether,
              .environment = {{"HIP_FORCE_DEV_KERNARG", "1"}},
              .measures = {"foreach", "device table", "argument cost"},
              .units = {{"*", "us"}, {"argument cost", "x"}}, .seconds = 0.5) {
  if (!arguments_are_on_device(check.gpu())) {
    const std::string reason = "this runtime ignores HIP_FORCE_DEV_KERNARG=1 on this GPU";
    check.note("advice", reason + "; it needs a later ROCm, or a BAR as large as VRAM");
    check.skip(reason);
  }
  advise_on_arguments(check, "set HIP_FORCE_DEV_KERNARG=1 if AdamW.Forms warns: it is fast with it",
                      "HIP_FORCE_DEV_KERNARG=1 does not help here");
}

}  // namespace gpuqual
