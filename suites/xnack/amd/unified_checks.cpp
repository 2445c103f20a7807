// Data survives as its pages move between the CPU and the GPUs: managed memory in both modes, and
// malloc memory with XNACK on. With XNACK off, only a prefetch moves pages to the GPU.
#include "fixtures/hip/device.hpp"
#include "fixtures/workloads/amd/side_by_side.hpp"
#include "fixtures/workloads/amd/unified_memory.hpp"

namespace gpuqual {
namespace {

void on_each_unified_kind(Check& check,
                          const std::function<void(const std::string&, WordSpan)>& use) {
  for (const Memory memory : unified_kinds(check)) {
    const Buffer<uint64_t> fresh(unified_words(check), memory);
    use(fmt::format("{} memory", to_string(memory)), words_of(fresh));
  }
}

}  // namespace

GPUQUAL_CHECK(Unified, FirstTouch, .purpose = "Either side can be the first to touch new pages",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 1) {
  for (const Side first : {Side::kCpu, Side::kGpu}) {
    on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
      hand_over(check, "new " + what, words, first);
    });
  }
}

GPUQUAL_CHECK(Unified, PingPong, .purpose = "The CPU and the GPU use the same pages in turn",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 1) {
  on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
    ping_pong(check, what, words, check.by_budget(4, 2));
    ping_pong(check, "one page of " + what, words.last(kWordsPerPage), check.by_budget(32, 2));
  });
}

GPUQUAL_CHECK(Unified, Prefetch,
              .purpose = "Prefetches of whole buffers and of parts keep the data",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 1) {
  on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
    ping_pong(check, what, words, check.by_budget(2, 1), Migration::kByPrefetch);

    const kernels::Pattern pattern{check.next_seed()};
    const WordSpan part = words.subspan(check.next_seed() % (words.size() / 2), words.size() / 3);
    check.verify(what + ", with a part prefetched each way", [&] {
      write_on(Side::kCpu, words, pattern);
      prefetch_to(Side::kGpu, part);
      prefetch_to(Side::kCpu, part.subspan(part.size() / 3, part.size() / 3));
      Comparison both = compare_on(Side::kGpu, words, pattern);
      both.merge(compare_on(Side::kCpu, words, pattern));
      return both;
    });
  });
}

GPUQUAL_CHECK(Unified, Advice, .purpose = "No advice on managed memory changes its data",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 1) {
  need_migration(check);
  const int gpu = hip_device(check.gpu());
  for (const auto& [name, advice, device] :
       {std::tuple{"read mostly", hipMemAdviseSetReadMostly, gpu},
        {"preferred on the GPU", hipMemAdviseSetPreferredLocation, gpu},
        {"preferred on the host", hipMemAdviseSetPreferredLocation, hipCpuDeviceId},
        {"accessed in place", hipMemAdviseSetAccessedBy, gpu},
        {"coarse-grained", hipMemAdviseSetCoarseGrain, gpu}}) {
    const Buffer<uint64_t> buffer(unified_words(check) / 4, Memory::kManaged);
    HIP_CHECK(hipMemAdvise(buffer.data(), buffer.bytes(), advice, device));
    for (const Migration migration : {Migration::kOnTouch, Migration::kByPrefetch}) {
      ping_pong(check, fmt::format("managed memory, {}", name), words_of(buffer), 1, migration);
    }
  }
}

GPUQUAL_CHECK(Unified, ManyThreads, .purpose = "Many CPU threads fault pages back at once",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 1) {
  on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
    for (int round = 0; round < check.by_budget(3, 1); ++round) {
      const kernels::Pattern from_gpu{check.next_seed()};
      const kernels::Pattern from_cpu{check.next_seed()};
      check.verify(what + ", from the GPU to many threads and back", [&] {
        prefetch_to(Side::kGpu, words);
        write_on(Side::kGpu, words, from_gpu);
        Comparison both =
            replace_on_many_threads(words, check.by_budget(32, 8), from_gpu, from_cpu);
        both.merge(compare_on(Side::kGpu, words, from_cpu));
        return both;
      });
    }
  });
}

GPUQUAL_CHECK(Unified, NeighbouringWords,
              .purpose = "The CPU and a running kernel write alternate words of the same pages",
              .level = Level::kStandard, .finding = kind::kBadMigration, .seconds = 0.5) {
  for (const Memory memory : unified_kinds(check)) {
    count_side_by_side(check, kernels::Counting::kOwnWords, memory);
  }
}

GPUQUAL_CHECK(Unified, AllGpusAtOnce, .purpose = "Pages migrate to and from every GPU at once",
              .level = Level::kStandard, .finding = kind::kBadMigration, .scope = Scope::kTogether,
              .seconds = 2) {
  on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
    for (const Migration migration : {Migration::kOnTouch, Migration::kByPrefetch}) {
      check.rendezvous();
      ping_pong(check, what, words, check.by_budget(3, 1), migration);
    }
  });
}

GPUQUAL_CHECK(Unified, GpuToGpu, .purpose = "One buffer passes through every GPU of the node",
              .level = Level::kStandard, .finding = kind::kBadMigration, .scope = Scope::kNode,
              .seconds = 2) {
  const std::vector<Gpu>& gpus = check.gpus();
  if (gpus.size() < 2) check.skip("it needs two GPUs");
  on_each_unified_kind(check, [&](const std::string& what, WordSpan words) {
    for (size_t hop = 0; hop < 2 * gpus.size(); ++hop) {
      const Gpu& from = gpus[hop % gpus.size()];
      const Gpu& to = gpus[(hop + 1) % gpus.size()];
      const std::string step = fmt::format("{}, from GPU {} to GPU {}", what, from.index, to.index);
      const kernels::Pattern pattern{check.next_seed()};
      check.step(step);
      HIP_CHECK(hipSetDevice(hip_device(from)));
      write_on(Side::kGpu, words, pattern);
      HIP_CHECK(hipSetDevice(hip_device(to)));
      const auto receive = [&] {
        if (hop >= gpus.size()) prefetch_to(Side::kGpu, words);
        return compare_on(Side::kGpu, words, pattern);
      };
      const Comparison arrived = receive();
      if (arrived.passed()) {
        check.expect(step, arrived);
        continue;
      }
      if (arrived.wrong == 0) {  // the reader miscounted
        check.fail(step + ": " + arrived.describe(), to.pci);
        continue;
      }
      // The same from the CPU tells which of the two GPUs is at fault.
      write_on(Side::kCpu, words, pattern);
      const bool receives_well = receive().passed();
      check.fail(fmt::format("{}: {}; from the CPU it arrives {}", step, arrived.describe(),
                             receives_well ? "intact" : "wrong too"),
                 receives_well ? from.pci : to.pci);
    }
  });
}

}  // namespace gpuqual
