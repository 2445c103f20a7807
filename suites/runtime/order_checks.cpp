// The order of asynchronous work: within streams, across them by events, and in graphs.
#include <array>
#include <atomic>
#include <span>
#include <thread>

#include "fixtures/hip/stream.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/gate.hpp"
#include "kernels/stir.hpp"

namespace gpuqual {
namespace {

// Each call enqueues one step, on any stream, and takes the same step on the CPU.
class Chain {
 public:
  Chain(size_t count, uint64_t seed);

  void upload(hipStream_t stream);
  void stir(hipStream_t stream);
  // Copies the words to another buffer on the GPU, and wipes the one that they left.
  void move(hipStream_t stream);
  void download(hipStream_t stream);

  // Waits for nothing, so that the caller's own way of waiting is put to the test.
  Comparison compare() const;

 private:
  WordList expected_;
  Buffer<uint32_t> in_, here_, there_, out_;
  uint32_t steps_ = 0;
};

// A copy in, two kernels side by side, a third that joins their results, and a copy out.
class Diamond {
 public:
  explicit Diamond(size_t count);

  kernels::Stir left() const { return {left_.data(), top_.data(), top_.data(), top_.size(), 1}; }
  kernels::Stir right() const { return {right_.data(), top_.data(), top_.data(), top_.size(), 2}; }
  kernels::Stir join() const { return {top_.data(), left_.data(), right_.data(), top_.size(), 3}; }

  const uint32_t* host_in() const { return in_.data(); }
  uint32_t* host_out() const { return out_.data(); }
  // The copy in goes here, and the copy out comes from here.
  uint32_t* on_gpu() const { return top_.data(); }
  size_t bytes() const { return top_.bytes(); }

  // Takes over `graph`, and launches it several times, with new inputs each time.
  void verify_graph(Check& check, hipGraph_t graph);

 private:
  Buffer<uint32_t> in_, top_, left_, right_, out_;
};

Chain::Chain(size_t count, uint64_t seed)
    : expected_(random_words(count, seed)),
      in_(expected_, Memory::kPinned),
      here_(count),
      there_(count),
      out_(count, Memory::kPinned) {
  for (Buffer<uint32_t>* buffer : {&here_, &there_, &out_}) buffer->poison();
}

void Chain::upload(hipStream_t stream) {
  HIP_CHECK(hipMemcpyAsync(here_.data(), in_.data(), in_.bytes(), hipMemcpyHostToDevice, stream));
}

void Chain::stir(hipStream_t stream) {
  const uint32_t key = ++steps_;
  HIP_CHECK(kernels::stir({here_.data(), here_.data(), here_.data(), here_.size(), key}, stream));
  for (uint32_t& word : expected_) word = kernels::stirred(word, word, key);
}

void Chain::move(hipStream_t stream) {
  HIP_CHECK(
      hipMemcpyAsync(there_.data(), here_.data(), here_.bytes(), hipMemcpyDeviceToDevice, stream));
  HIP_CHECK(hipMemsetAsync(here_.data(), 0, here_.bytes(), stream));
  std::swap(here_, there_);
}

void Chain::download(hipStream_t stream) {
  HIP_CHECK(hipMemcpyAsync(out_.data(), here_.data(), out_.bytes(), hipMemcpyDeviceToHost, stream));
}

Comparison Chain::compare() const {
  return compare_exact(std::span(out_.data(), out_.size()), [&](size_t i) { return expected_[i]; });
}

Diamond::Diamond(size_t count)
    : in_(count, Memory::kPinned),
      top_(count),
      left_(count),
      right_(count),
      out_(count, Memory::kPinned) {}

void Diamond::verify_graph(Check& check, hipGraph_t graph) {
  const HipGraph owner(graph);
  hipGraphExec_t instance = nullptr;
  HIP_CHECK(hipGraphInstantiateWithFlags(&instance, graph, 0));
  const HipGraphExec instance_owner(instance);
  const HipStream stream = make_stream();

  for (int launch = 1; launch <= check.by_budget(16, 3); ++launch) {
    const WordList values = random_words(in_.size(), check.next_seed());
    check.verify(fmt::format("launch {} of the graph", launch), [&] {
      in_.upload(values);
      for (Buffer<uint32_t>* buffer : {&top_, &left_, &right_, &out_}) buffer->poison();
      HIP_CHECK(hipGraphLaunch(instance, stream.get()));
      HIP_CHECK(hipStreamSynchronize(stream.get()));
      return compare_exact(std::span(out_.data(), out_.size()), [&](size_t i) {
        return kernels::stirred(kernels::stirred(values[i], values[i], left().key),
                                kernels::stirred(values[i], values[i], right().key), join().key);
      });
    });
  }
}

size_t chain_length(const Check& check) { return check.by_budget(262'147, 4099); }

// Holds streams until the end of the scope, so that work that does not wait runs too early.
class StreamHold {
 public:
  StreamHold(const Buffer<int>& gate, std::span<const HipStream> streams) : open_(*gate.data()) {
    open_ = 0;
    for (const HipStream& stream : streams) {
      HIP_CHECK(kernels::wait_at_gate(gate.data(), stream.get()));
    }
  }
  ~StreamHold() {
    std::this_thread::sleep_for(5ms);
    open_ = 1;
  }

 private:
  std::atomic_ref<int> open_;
};

bool is_complete(const HipEvent& event) {
  const hipError_t status = hipEventQuery(event.get());
  if (status != hipErrorNotReady) HIP_CHECK(status);
  return status == hipSuccess;
}

}  // namespace

GPUQUAL_CHECK(Streams, KeepOrder,
              .purpose = "Kernels, copies and fills keep their order in each of many streams",
              .level = Level::kStandard) {
  // More streams than the runtime has hardware queues.
  std::array<HipStream, 6> streams;
  for (HipStream& stream : streams) stream = make_stream();
  const Buffer<int> gate(1, Memory::kPinned);
  const uint64_t seed = check.next_seed();
  check.verify("chains of work side by side", [&] {
    std::vector<Chain> chains;
    chains.reserve(streams.size());
    for (size_t i = 0; i < streams.size(); ++i) chains.emplace_back(chain_length(check), seed + i);
    const auto on_all = [&](void (Chain::*step)(hipStream_t)) {
      for (size_t i = 0; i < streams.size(); ++i) (chains[i].*step)(streams[i].get());
    };
    const auto queue_round = [&] {
      for (const auto step : {&Chain::stir, &Chain::stir, &Chain::move}) on_all(step);
    };
    {
      // A step that has ended before the next is queued cannot be overtaken by it.
      const StreamHold hold(gate, streams);
      on_all(&Chain::upload);
      queue_round();
    }
    for (int round = 1; round < check.by_budget(16, 2); ++round) queue_round();
    on_all(&Chain::download);
    Comparison all;
    for (size_t i = 0; i < streams.size(); ++i) {
      HIP_CHECK(hipStreamSynchronize(streams[i].get()));
      all.merge(chains[i].compare());
    }
    return all;
  });
}

GPUQUAL_CHECK(Events, OrderStreams, .purpose = "A stream waits for an event of another stream",
              .level = Level::kStandard) {
  const std::array streams{make_stream(), make_stream(), make_stream()};
  const HipEvent baton = make_event();
  const Buffer<int> gate(1, Memory::kPinned);
  const uint64_t seed = check.next_seed();
  check.verify("a chain of work handed from stream to stream", [&] {
    Chain chain(chain_length(check), seed);
    size_t turn = 0;
    const auto hand_over = [&] {
      HIP_CHECK(hipEventRecord(baton.get(), streams[turn % streams.size()].get()));
      hipStream_t next = streams[++turn % streams.size()].get();
      HIP_CHECK(hipStreamWaitEvent(next, baton.get(), 0));
      return next;
    };
    {
      const StreamHold hold(gate, {streams.data(), 1});
      chain.upload(streams[0].get());
      for (int round = 0; round < check.by_budget(16, 3); ++round) {
        chain.stir(hand_over());
        chain.move(hand_over());
      }
      chain.download(hand_over());
    }
    HIP_CHECK(hipStreamSynchronize(streams[turn % streams.size()].get()));
    return chain.compare();
  });
}

GPUQUAL_CHECK(Events, TellTheHost,
              .purpose = "An event is complete only when the work before it can be seen",
              .level = Level::kStandard) {
  const HipStream stream = make_stream();
  const HipEvent done = make_event();
  const Buffer<int> gate(1, Memory::kPinned);
  for (const bool polls : {true, false}) {
    const uint64_t seed = check.next_seed();
    check.verify(polls ? "poll an event" : "wait for an event", [&] {
      Chain chain(chain_length(check), seed);
      {
        const StreamHold hold(gate, {&stream, 1});
        for (const auto step : {&Chain::upload, &Chain::stir, &Chain::download}) {
          (chain.*step)(stream.get());
        }
        HIP_CHECK(hipEventRecord(done.get(), stream.get()));
        // The hold ends by itself in time, so an early answer may still be true.
        if (polls && is_complete(done)) return chain.compare();
      }
      if (!polls) HIP_CHECK(hipEventSynchronize(done.get()));
      while (polls && !is_complete(done)) std::this_thread::yield();
      return chain.compare();
    });
  }
}

GPUQUAL_CHECK(Graphs, Explicit, .purpose = "A graph built node by node follows its edges",
              .level = Level::kStandard) {
  Diamond diamond(chain_length(check));
  hipGraph_t graph = nullptr;
  hipGraphNode_t in, join, out;
  std::array<hipGraphNode_t, 2> sides{};
  HIP_CHECK(hipGraphCreate(&graph, 0));
  HIP_CHECK(hipGraphAddMemcpyNode1D(&in, graph, nullptr, 0, diamond.on_gpu(), diamond.host_in(),
                                    diamond.bytes(), hipMemcpyHostToDevice));
  HIP_CHECK(add_stir_node(&sides[0], graph, {&in, 1}, diamond.left()));
  HIP_CHECK(add_stir_node(&sides[1], graph, {&in, 1}, diamond.right()));
  HIP_CHECK(add_stir_node(&join, graph, sides, diamond.join()));
  HIP_CHECK(hipGraphAddMemcpyNode1D(&out, graph, &join, 1, diamond.host_out(), diamond.on_gpu(),
                                    diamond.bytes(), hipMemcpyDeviceToHost));
  diamond.verify_graph(check, graph);
}

GPUQUAL_CHECK(Graphs, Captured, .purpose = "A graph captured from two streams replays their work",
              .level = Level::kStandard) {
  Diamond diamond(chain_length(check));
  const HipStream main = make_stream();
  const HipStream side = make_stream();
  const HipEvent forked = make_event();
  const HipEvent joined = make_event();
  HIP_CHECK(hipStreamBeginCapture(main.get(), hipStreamCaptureModeGlobal));
  HIP_CHECK(hipMemcpyAsync(diamond.on_gpu(), diamond.host_in(), diamond.bytes(),
                           hipMemcpyHostToDevice, main.get()));
  HIP_CHECK(hipEventRecord(forked.get(), main.get()));
  HIP_CHECK(hipStreamWaitEvent(side.get(), forked.get(), 0));
  HIP_CHECK(stir(diamond.left(), main.get()));
  HIP_CHECK(stir(diamond.right(), side.get()));
  HIP_CHECK(hipEventRecord(joined.get(), side.get()));
  HIP_CHECK(hipStreamWaitEvent(main.get(), joined.get(), 0));
  HIP_CHECK(stir(diamond.join(), main.get()));
  HIP_CHECK(hipMemcpyAsync(diamond.host_out(), diamond.on_gpu(), diamond.bytes(),
                           hipMemcpyDeviceToHost, main.get()));
  hipGraph_t graph = nullptr;
  HIP_CHECK(hipStreamEndCapture(main.get(), &graph));
  diamond.verify_graph(check, graph);
}

}  // namespace gpuqual
