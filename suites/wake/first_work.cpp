#include "suites/wake/first_work.hpp"

#include "fixtures/compare/large_buffer.hpp"
#include "kernels/fma.hpp"

namespace gpuqual {
namespace {

// Newer runtimes keep copies of up to 16 KiB from the SDMA engines.
size_t first_work_words(const Check& check) {
  return check.by_budget(16 * kMiB, kMiB / 4) / sizeof(uint64_t);
}

template <class T>
std::shared_ptr<Buffer<T>> shared_poisoned(size_t count, Memory memory) {
  auto buffer = std::make_shared<Buffer<T>>(count, memory);
  buffer->poison();
  return buffer;
}

}  // namespace

FirstWork first_copy(Check& check, Memory from) {
  const kernels::Pattern pattern{check.next_seed()};
  const auto source = std::make_shared<Buffer<uint64_t>>(first_work_words(check), from);
  write_pattern_on_cpu({source->data(), source->size()}, pattern);
  const auto to = shared_poisoned<uint64_t>(source->size(), Memory::kDevice);
  return {fmt::format("copy from {} memory", to_string(from)),
          [=] { return hipMemcpy(to->data(), source->data(), to->bytes(), hipMemcpyHostToDevice); },
          [=] { return compare_pattern(*to, pattern); }};
}

FirstWork first_kernel(Check& check, Memory memory) {
  if (memory == Memory::kPageable && check.xnack() != Xnack::kOn) memory = Memory::kDevice;
  const kernels::Pattern pattern{check.next_seed()};
  const auto out = shared_poisoned<uint64_t>(first_work_words(check), memory);
  return {fmt::format("kernel on {} memory", to_string(memory)),
          [=] { return kernels::fill_pattern(out->data(), out->size(), pattern); },
          [=] { return compare_exact(out->download(), pattern); }};
}

FirstWork first_code_load(Check& check) {
  const auto seed = static_cast<uint32_t>(check.next_seed());
  // The CPU poisons pinned memory, so in a new process the GPU has done nothing yet.
  const auto out = shared_poisoned<float>(kernels::kFmaThreads, Memory::kPinned);
  const auto expected = [=](size_t thread) {
    return kernels::fma_reference<float>(thread % kernels::kFmaVariants, 1, seed);
  };
  return {"code load", [=] { return kernels::fma_chains(out->data(), 1, 1, seed); },
          [=] { return compare_exact(out->download(), expected); }};
}

}  // namespace gpuqual
