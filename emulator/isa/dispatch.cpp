// Deals the work-groups of a dispatch to CUs and to host threads, and sums up what they cost.
#include "emulator/isa/dispatch.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "emulator/isa/helper_pool.hpp"
#include "emulator/isa/opcodes.hpp"
#include "emulator/isa/workgroup.hpp"

namespace gpuqual::vnode {
namespace isa {
namespace {

// A dispatch that ends sooner is not worth waking a helper for.
constexpr uint64_t kBlocksBeforeHelp = 1000;
// After so many, a thread's work-groups may be waiting for one that has not started.
constexpr uint64_t kWaitsBeforeMoreGroups = 256;
constexpr uint32_t kResidentWavesPerCu = 40;
constexpr int kIdleRoundsBeforeNap = 64;
constexpr std::chrono::microseconds kNap{50};

void add_cycles(UnitCycles& sum, const UnitCycles& part) {
  sum.vector += part.vector;
  sum.matrix += part.matrix;
  sum.lds += part.lds;
}

const Target& find_target(const std::string& gfx) {
  for (const Target& target : kTargets) {
    if (target.name == gfx) return target;
  }
  throw Unsupported("the interpreter does not know " + gfx);
}

// Turns the exception in flight into an outcome.
DispatchResult current_failure() {
  try {
    throw;
  } catch (const PageFault& fault) {
    return {.outcome = DispatchOutcome::kPageFault, .fault = fault};
  } catch (const Trap&) {
    return {.outcome = DispatchOutcome::kTrap};
  } catch (const std::exception& error) {
    return {.outcome = DispatchOutcome::kIllegalInstruction, .message = error.what()};
  }
}

// Gives the host's core away while the waves only wait.
class Backoff {
 public:
  void after_round(Workgroup::Progress progress) {
    idle_rounds_ = progress == Workgroup::Progress::kWorking ? 0 : idle_rounds_ + 1;
    if (idle_rounds_ >= kIdleRoundsBeforeNap && progress == Workgroup::Progress::kPolling) {
      std::this_thread::sleep_for(kNap);
    } else if (idle_rounds_ % kIdleRoundsBeforeNap == kIdleRoundsBeforeNap - 1) {
      std::this_thread::yield();
    }
  }

 private:
  int64_t idle_rounds_ = 0;
};

class DispatchRun {
 public:
  DispatchRun(const GpuShape& gpu, AddressSpace& memory, const Dispatch& dispatch)
      : dispatch_(dispatch),
        memory_(memory),
        target_(find_target(gpu.gfx)),
        code_(CodeCache::current(target_)),
        owner_(new_context()),
        kernel_(target_, dispatch, owner_.memory),
        cus_(dealing_order(gpu, dispatch.cu_mask)),
        busy_(cus_.size()) {
    if (cus_.empty()) throw Unsupported("a queue with no compute unit");
  }

  DispatchResult run() {
    work(owner_);
    help_.reset();
    DispatchCost& cost = result_.cost;
    for (const UnitCycles& cu : busy_) {
      add_cycles(cost.total, cu);
      cost.busiest_cu = {std::max(cost.busiest_cu.vector, cu.vector),
                         std::max(cost.busiest_cu.matrix, cu.matrix),
                         std::max(cost.busiest_cu.lds, cu.lds)};
    }
    return result_;
  }

 private:
  using Groups = std::vector<std::unique_ptr<Workgroup>>;

  // What one thread has finished.
  struct Tally {
    std::vector<UnitCycles> busy;
    double longest_wave = 0;
  };

  ThreadContext new_context() const {
    return {dispatch_, target_, *code_, TranslationCache(memory_)};
  }

  void work(ThreadContext& context) {
    Groups groups;
    Tally tally{.busy = std::vector<UnitCycles>(cus_.size())};
    try {
      run_groups(context, groups, tally);
    } catch (...) {
      fail(current_failure());
    }
    for (auto& group : groups) Workgroup::recycle(std::move(group));
    merge(context, tally);
  }

  // A thread runs one work-group at a time, which is kindest to the host's caches. It takes on more
  // while they seem to wait, up to what the GPU could hold.
  void run_groups(ThreadContext& context, Groups& groups, Tally& tally) {
    Backoff backoff;
    start_groups(context, groups, 1);
    while (!groups.empty() && !failed_) {
      if (dispatch_.stop != nullptr && *dispatch_.stop) {
        return fail({.outcome = DispatchOutcome::kStopped});
      }
      backoff.after_round(run_round(context, groups, tally));
      if (context.possible_waits > kWaitsBeforeMoreGroups) {
        context.possible_waits = 0;
        const size_t resident = cus_.size() * (kResidentWavesPerCu / kernel_.waves_per_group());
        start_groups(context, groups, std::min(2 * groups.size(), resident));
      }
      if (&context == &owner_) consider_help();
    }
  }

  Workgroup::Progress run_round(ThreadContext& context, Groups& groups, Tally& tally) {
    auto busiest = Workgroup::Progress::kEnded;
    for (auto& group : groups) {
      context.memory.refresh();
      Workgroup::Progress progress = group->run_round();
      if (progress == Workgroup::Progress::kEnded) {
        count(*group, tally);
        context.possible_waits = 0;
        progress = Workgroup::Progress::kWorking;
        if (!start_next(context, *group)) Workgroup::recycle(std::move(group));
      }
      busiest = std::max(busiest, progress);
    }
    std::erase(groups, nullptr);
    return busiest;
  }

  bool groups_remain() const { return next_group_ < kernel_.group_count(); }

  void start_groups(ThreadContext& context, Groups& groups, size_t wanted) {
    while (groups.size() < wanted && groups_remain()) {
      std::unique_ptr<Workgroup> group = Workgroup::obtain();
      if (start_next(context, *group)) groups.push_back(std::move(group));
    }
  }

  bool start_next(ThreadContext& context, Workgroup& group) {
    const uint64_t index = next_group_++;
    if (index >= kernel_.group_count()) return false;
    group.launch(context, kernel_, index, cus_[index % cus_.size()], index / cus_.size());
    return true;
  }

  void consider_help() {
    if (help_ || owner_.blocks_run < kBlocksBeforeHelp || !groups_remain()) return;
    help_.emplace([this] {
      ThreadContext context = new_context();
      work(context);
    });
  }

  void count(const Workgroup& group, Tally& tally) const {
    for (const auto& wave : group.waves()) {
      add_cycles(tally.busy[&group.cu() - cus_.data()], wave->busy);
      tally.longest_wave = std::max(tally.longest_wave, wave->clock.now);
    }
  }

  void merge(const ThreadContext& context, const Tally& tally) {
    const std::lock_guard lock(mutex_);
    DispatchCost& cost = result_.cost;
    const std::array places{&cost.local, &cost.host, &cost.peer};
    for (size_t place = 0; place < places.size(); ++place) {
      places[place]->read += context.traffic[place].read;
      places[place]->written += context.traffic[place].written;
    }
    for (size_t cu = 0; cu < busy_.size(); ++cu) add_cycles(busy_[cu], tally.busy[cu]);
    cost.longest_wave_cycles = std::max(cost.longest_wave_cycles, tally.longest_wave);
  }

  // The first failure stands.
  void fail(DispatchResult failure) {
    const std::lock_guard lock(mutex_);
    if (failed_.exchange(true)) return;
    failure.cost = result_.cost;
    result_ = std::move(failure);
  }

  const Dispatch& dispatch_;
  AddressSpace& memory_;
  const Target& target_;
  const std::shared_ptr<CodeCache> code_;
  ThreadContext owner_;
  const Kernel kernel_;
  const std::vector<ComputeUnit> cus_;
  alignas(64) std::atomic<uint64_t> next_group_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::vector<UnitCycles> busy_;  // by position in cus_
  DispatchResult result_;
  std::optional<HelpRequest> help_;
};

}  // namespace
}  // namespace isa

DispatchResult run_dispatch(const GpuShape& gpu, AddressSpace& memory, const Dispatch& dispatch) {
  try {
    return isa::DispatchRun(gpu, memory, dispatch).run();
  } catch (...) {
    return isa::current_failure();
  }
}

bool gives_result(std::string_view mnemonic) {
  const isa::Opcode* opcode =
      isa::opcode_table().find(std::string(isa::without_encoding(mnemonic)));
  return opcode != nullptr && opcode->run != nullptr && opcode->destinations != 0;
}

void invalidate_code() { isa::CodeCache::invalidate(); }

}  // namespace gpuqual::vnode
