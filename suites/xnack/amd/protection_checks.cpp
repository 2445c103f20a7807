// What each XNACK mode must refuse.
#include <thread>

#include "fixtures/check/amd/refusal.hpp"
#include "fixtures/workloads/amd/unified_memory.hpp"
#include "kernels/amd/one_mode/code.hpp"
#include "suites/xnack/amd/mapping.hpp"

namespace gpuqual {
namespace {

bool kernel_can_write(WordSpan words, kernels::Pattern pattern) {
  write_on(Side::kCpu, words, pattern.inverse());
  write_on(Side::kGpu, words, pattern);
  return compare_on(Side::kCpu, words, pattern).passed();
}

class OneModeModule {
 public:
  OneModeModule(const Gpu& gpu, Xnack mode) {
    const std::string target = gpu.gfx + (mode == Xnack::kOn ? ":xnack+" : ":xnack-");
    hipModule_t module = nullptr;
    HIP_CHECK(hipModuleLoadData(&module, kernels::one_mode_code(target)));
    module_.reset(module);
    HIP_CHECK(hipModuleGetFunction(&mark_, module, "mark"));
  }

  bool runs(uint64_t value) const {
    const Buffer<uint64_t> word(std::vector<uint64_t>{~value});
    uint64_t* address = word.data();
    void* arguments[] = {static_cast<void*>(&address), &value};
    HIP_CHECK(hipModuleLaunchKernel(mark_, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    return word.download().front() == value;
  }

 private:
  std::unique_ptr<ihipModule_t, hipError_t (*)(hipModule_t)> module_{nullptr, hipModuleUnload};
  hipFunction_t mark_ = nullptr;
};

}  // namespace

GPUQUAL_CHECK(Protection, PageableMemory,
              .purpose = "With XNACK off, a kernel that touches pageable memory faults",
              .level = Level::kStandard, .finding = kind::kMissingProtection,
              .only_xnack = Xnack::kOff, .provokes = {kind::kPageFault}, .seconds = 1) {
  const kernels::Pattern pattern{check.next_seed()};
  const Buffer<uint64_t> pinned(1, Memory::kPinned);
  // The pages are not from the heap, parts of which the runtime may have pinned for a copy.
  const Mapping pageable(1);
  const auto attempt = [&] {
    // A write that had no effect is about to be reported as a fault.
    if (!kernel_can_write(pageable.words(), pattern)) std::this_thread::sleep_for(5s);
  };
  expect_refusal(check, {.what = "with XNACK off, a kernel touched pageable memory",
                         .control = [&] { return kernel_can_write(words_of(pinned), pattern); },
                         .attempt = attempt,
                         .signs = {"Memory access fault", "HSA_STATUS_ERROR_MEMORY_FAULT",
                                   "hipErrorIllegalAddress"}});
}

GPUQUAL_CHECK(Protection, OtherModesCode,
              .purpose = "Code that was built for the other XNACK mode is refused",
              .level = Level::kStandard, .finding = kind::kMissingProtection, .seconds = 1) {
  const Xnack own = *check.xnack();
  const Xnack other = own == Xnack::kOn ? Xnack::kOff : Xnack::kOn;
  expect_refusal(
      check, {.what = fmt::format("code for XNACK {} was loaded with XNACK {}", to_string(other),
                                  to_string(own)),
              .control = [&] { return OneModeModule(check.gpu(), own).runs(check.next_seed()); },
              .attempt = [&] { const OneModeModule loaded(check.gpu(), other); },
              // Versions of HIP give different errors from either call, and some abort.
              .signs = {"from hipModule", "hipErrorNoBinaryForGpu"}});
}

}  // namespace gpuqual
