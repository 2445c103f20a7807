#include "suites/runtime/chain.hpp"

#include "fixtures/hip/stream.hpp"

namespace gpuqual {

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

}  // namespace gpuqual
