// Decoded code by address, in blocks that run from start to end. All queues share it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "emulator/isa/instruction.hpp"
#include "emulator/isa/target.hpp"
#include "emulator/isa/translation_cache.hpp"

namespace gpuqual::vnode::isa {

struct CodeBlock {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::vector<const Instruction*> instructions;
  UnitCycles busy;
  double wave_cycles = 0;
  // Where waves last went from here: straight on, and by a jump.
  mutable std::array<std::atomic<const CodeBlock*>, 2> successors{};
};

class CodeCache {
 public:
  // The cache in use since the last invalidation.
  static std::shared_ptr<CodeCache> current(const Target& target);
  static void invalidate();

  explicit CodeCache(const Target& target) : target_(target) {}

  const CodeBlock& at(uint64_t pc, TranslationCache& memory);

  const CodeBlock& after(const CodeBlock& block, uint64_t pc, TranslationCache& memory) {
    auto& successor = block.successors[pc == block.end ? 0 : 1];
    const CodeBlock* next = successor.load(std::memory_order_acquire);
    if (next == nullptr || next->begin != pc) {
      next = &at(pc, memory);
      successor.store(next, std::memory_order_release);
    }
    return *next;
  }

 private:
  const Target& target_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::unique_ptr<CodeBlock>> blocks_;
};

}  // namespace gpuqual::vnode::isa
