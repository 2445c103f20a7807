// What XNACK is for: a kernel on memory that the runtime never heard of.
#include <sys/mman.h>

#include <system_error>

#include "fixtures/workloads/amd/unified_memory.hpp"
#include "suites/xnack/amd/mapping.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Xnack, MallocMemory, .purpose = "Kernels read and write plain malloc memory",
              .finding = kind::kBadMigration, .only_xnack = Xnack::kOn) {
  need_migration(check);
  const Buffer<uint64_t> buffer(unified_words(check), Memory::kPageable);
  ping_pong(check, "malloc memory", words_of(buffer), 1);
}

GPUQUAL_CHECK(Xnack, MappedFile, .purpose = "Kernels read and write mapped files",
              .level = Level::kStandard, .finding = kind::kBadMigration, .only_xnack = Xnack::kOn)
try {
  need_migration(check);
  const kernels::Pattern before{check.next_seed()};
  const kernels::Pattern after{check.next_seed()};
  std::vector<uint64_t> contents(unified_words(check) / 4);
  write_on(Side::kCpu, contents, before);

  for (const bool shared : {true, false}) {
    const std::string what = shared ? "a shared mapping" : "a private mapping";
    check.step(what);
    const ScratchFile file(contents);
    const Mapping mapping(file, shared ? MAP_SHARED : MAP_PRIVATE);
    check.expect("the GPU reads " + what, compare_on(Side::kGpu, mapping.words(), before));
    write_on(Side::kGpu, mapping.words(), after);
    check.expect("the file, after the GPU wrote " + what,
                 compare_exact(file.read(), shared ? after : before));
    check.expect("the CPU reads " + what, compare_on(Side::kCpu, mapping.words(), after));
  }
} catch (const std::system_error& error) {
  check.block(error.what());
}

GPUQUAL_CHECK(Xnack, Remap, .purpose = "The GPU forgets pages that are unmapped and mapped anew",
              .level = Level::kStandard, .finding = kind::kBadMigration, .only_xnack = Xnack::kOn,
              .seconds = 1) {
  need_migration(check);
  const Mapping mapping(unified_words(check));
  const size_t pages = mapping.words().size() / kWordsPerPage;

  for (int round = 0; round < check.by_budget(8, 2); ++round) {
    const WordSpan head =
        mapping.words().first((1 + check.next_seed() % (pages / 2)) * kWordsPerPage);
    const WordSpan hole = mapping.words().subspan(head.size(), pages / 3 * kWordsPerPage);
    const WordSpan tail = mapping.words().subspan(head.size() + hole.size());
    const kernels::Pattern pattern{check.next_seed()};
    check.verify("remapped pages are zeros, and their neighbours are unchanged", [&] {
      for (const WordSpan part : {head, hole, tail}) write_on(Side::kGpu, part, pattern);
      Mapping::remap(hole);
      Comparison all = compare_zeros_on_gpu(hole);
      all.merge(compare_on(Side::kGpu, head, pattern));
      all.merge(compare_on(Side::kCpu, tail, pattern));
      return all;
    });
    ping_pong(check, "remapped pages", hole, 1);
  }
}

}  // namespace gpuqual
