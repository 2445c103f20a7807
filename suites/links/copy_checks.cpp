// Verified copies. Each direction is judged apart, with a kernel at the GPU's end, so that two
// wrong copies cannot cancel out.
#include "fixtures/check/check.hpp"
#include "fixtures/compare/large_buffer.hpp"
#include "fixtures/links/copy_engines.hpp"

namespace gpuqual {
namespace {

// The runtime takes a different path for tiny, staged and large copies.
std::vector<size_t> copy_sizes_in_words(const Check& check) {
  return {1, 1021, 65'537, check.by_budget(256 * kMiB, 4 * kMiB) / sizeof(uint64_t) + 3};
}

void check_host_copies(Check& check, Memory host_memory) {
  for (const size_t words : copy_sizes_in_words(check)) {
    Buffer<uint64_t> host(words, host_memory);
    Buffer<uint64_t> device(words);
    const kernels::Pattern up{check.next_seed()};
    const kernels::Pattern down{check.next_seed()};

    check.verify(fmt::format("copy {} bytes to the GPU", host.bytes()), [&] {
      write_pattern_on_cpu({host.data(), words}, up);
      device.poison();
      HIP_CHECK(hipMemcpy(device.data(), host.data(), host.bytes(), hipMemcpyHostToDevice));
      return compare_pattern(device, up);
    });
    check.verify(fmt::format("copy {} bytes from the GPU", host.bytes()), [&] {
      HIP_CHECK(kernels::fill_pattern(device.data(), words, down));
      host.poison();
      HIP_CHECK(hipMemcpy(host.data(), device.data(), host.bytes(), hipMemcpyDeviceToHost));
      return compare_pattern_on_cpu({host.data(), words}, down);
    });
  }
}

}  // namespace

GPUQUAL_CHECK(Copy, Pageable, .purpose = "Copies to and from malloc memory arrive intact",
              .finding = kind::kBadCopy, .seconds = 0.3) {
  check_host_copies(check, Memory::kPageable);
}

GPUQUAL_CHECK(Copy, Pinned, .purpose = "Copies to and from pinned memory arrive intact",
              .finding = kind::kBadCopy, .seconds = 0.3) {
  note_unused_copy_engines(check);
  check_host_copies(check, Memory::kPinned);
}

GPUQUAL_CHECK(Copy, DeviceToDevice, .purpose = "Copies within the GPU arrive intact",
              .finding = kind::kBadCopy) {
  for (const size_t words : copy_sizes_in_words(check)) {
    const Buffer<uint64_t> from(words);
    Buffer<uint64_t> to(words);
    const kernels::Pattern pattern{check.next_seed()};
    check.verify(fmt::format("copy {} bytes", to.bytes()), [&] {
      HIP_CHECK(kernels::fill_pattern(from.data(), words, pattern));
      to.poison();
      HIP_CHECK(hipMemcpy(to.data(), from.data(), to.bytes(), hipMemcpyDeviceToDevice));
      return compare_pattern(to, pattern);
    });
  }
}

}  // namespace gpuqual
