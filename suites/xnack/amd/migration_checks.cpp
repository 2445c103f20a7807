// How fast pages migrate and what they gain by it, and what happens when they do not all fit.
#include "core/node/host_memory.hpp"
#include "fixtures/workloads/amd/unified_memory.hpp"
#include "fixtures/workloads/timed_kernel.hpp"

namespace gpuqual {
namespace {

void need_separate_memory(Check& check) {
  need_migration(check);
  if (check.gpu().shares_host_memory()) {
    check.skip("this GPU's memory is the host's, so pages have nowhere to move");
  }
  if (pages_stay_on_host(check))
    check.skip(fmt::format("{}; choose one with --gpus", kPagesStayOnHost));
}

// GB/s by the host's clock: migration is the driver's work.
double migration_rate(WordSpan words, const std::function<void()>& migrate) {
  const auto began = Clock::now();
  migrate();
  return 1e-9 * words.size_bytes() / since(began).count();
}

// GB/s of a kernel that writes the words where they are.
double write_rate(Check& check, WordSpan words) {
  const kernels::Pattern pattern{check.next_seed()};
  const TimedKernel kernel{
      .poison = [&] { write_on(Side::kGpu, words, pattern.inverse()); },
      .enqueue = [&] { return kernels::fill_pattern(words.data(), words.size(), pattern); },
      .compare = [&] { return compare_on(Side::kGpu, words, pattern); }};
  return 1e-9 * words.size_bytes() / time_verified(check, kernel).seconds;
}

// Takes all the GPU's memory but for about `room` bytes.
std::vector<Allocation> occupy_all_but(Check& check, size_t room) {
  const Allocation kept_free(room, Memory::kDevice);
  std::vector<Allocation> ballast;
  for (size_t bytes = 8 * kGiB; bytes >= 2 * kMiB;) {
    check.step("fill the GPU's memory");
    try {
      ballast.emplace_back(bytes, Memory::kDevice);
    } catch (const HipError& error) {
      if (error.status != hipErrorOutOfMemory) throw;
      bytes /= 2;
    }
  }
  return ballast;
}

}  // namespace

GPUQUAL_CHECK(Migration, Bandwidth,
              .purpose = "How fast pages migrate, and that a prefetch really moves them",
              .level = Level::kStandard, .finding = kind::kBadMigration,
              .measures = {"prefetch to the GPU", "prefetch to the host", "faults to the GPU",
                           "faults to the host", "resident bandwidth", "zero-copy bandwidth"},
              .units = {{"*", "GB/s"}}, .seconds = 2) {
  need_separate_memory(check);
  const Buffer<uint64_t> managed(check.by_budget(512 * kMiB, 4 * kMiB) / sizeof(uint64_t),
                                 Memory::kManaged);
  const Buffer<uint64_t> pinned(managed.size() / 8, Memory::kPinned);
  const WordSpan words = words_of(managed);
  const kernels::Pattern pattern{check.next_seed()};
  const auto measure = [&](const std::string& name, const std::function<void()>& migrate) {
    check.step(name);
    check.measure(name, migration_rate(words, migrate), "GB/s");
  };
  const auto read_on = [&](Side side) {
    check.expect("migrated data", compare_on(side, words, pattern));
  };

  write_on(Side::kCpu, words, pattern);
  measure("prefetch to the GPU", [&] { prefetch_to(Side::kGpu, words); });
  measure("prefetch to the host", [&] { prefetch_to(Side::kCpu, words); });
  if (check.xnack() == Xnack::kOn) measure("faults to the GPU", [&] { read_on(Side::kGpu); });
  prefetch_to(Side::kGpu, words);
  measure("faults to the host", [&] { read_on(Side::kCpu); });

  prefetch_to(Side::kGpu, words);
  const double resident = write_rate(check, words);
  const double zero_copy = write_rate(check, words_of(pinned));
  check.measure("resident bandwidth", resident, "GB/s");
  check.measure("zero-copy bandwidth", zero_copy, "GB/s");
  // Each SKU's HBM is at least 25 times as fast as its link to the host.

  check.warn_unless(
      resident > 2 * zero_copy,
      fmt::format("after a prefetch, a kernel writes managed memory at {:.1f} GB/s, and "
                  "host memory at {:.1f} GB/s",
                  resident, zero_copy),
      kind::kNoMigration);
}

// Filling the GPU with ballast first spares the host a buffer larger than the GPU's whole memory.
GPUQUAL_CHECK(
    Migration, Oversubscription,
    .purpose = "Managed memory that does not fit the GPU is evicted and comes back intact",
    .level = Level::kStandard, .finding = kind::kBadMigration, .only_xnack = Xnack::kOn,
    .seconds = 10) {
  need_separate_memory(check);
  if (!check.options().allow_oversubscription) check.skip("it needs --allow-oversubscription");
  const size_t room = check.by_budget(kGiB, 16 * kMiB);
  const size_t bytes = 3 * room;
  // Every GPU may be doing the same, and half is left to the rest of the node.
  const uint64_t needed = 2 * bytes * check.node().gpus.size();
  if (const uint64_t available = available_host_bytes(); available < needed) {
    check.block(fmt::format("it needs {} MiB of host memory, and {} MiB are available",
                            needed / kMiB, available / kMiB));
  }

  std::optional<Allocation> room_for_comparing(std::in_place, 4 * kMiB, Memory::kDevice);
  const std::vector<Allocation> ballast = occupy_all_but(check, room);
  if (const size_t left = free_device_bytes(); left >= bytes) {
    check.block(fmt::format("the GPU could not be filled: {} MiB are still free", left / kMiB));
  }
  const Buffer<uint64_t> managed(bytes / sizeof(uint64_t), Memory::kManaged);
  const WordSpan words = words_of(managed);
  const kernels::Pattern pattern{check.next_seed()};
  constexpr Seconds kThrashing = 60s;
  check.step("write more than fits", kThrashing);
  write_on(Side::kGpu, words, pattern);
  room_for_comparing.reset();
  for (const Side reader : {Side::kGpu, Side::kCpu}) {
    const std::string step =
        reader == Side::kGpu ? "the GPU reads it back" : "the CPU reads it back";
    check.step(step, kThrashing);
    check.expect(step, compare_on(reader, words, pattern));
  }
}

}  // namespace gpuqual
