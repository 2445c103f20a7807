// Usage: GPUQUAL_PARSER=NAME fuzz-parsers [LIBFUZZER FLAGS] CORPUS_FOLDER|FILE
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/damage.hpp"
#include "tests/fuzz/parsers.hpp"

namespace {

const gpuqual::test::Parser& chosen_parser() {
  const char* name = getenv("GPUQUAL_PARSER");
  return gpuqual::test::parser_named(name != nullptr ? name : "");
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  int number = 0;
  for (const std::string& sample : chosen_parser().samples()) {
    chosen_parser().feed(sample);  // so that what is made once is not taken for an input's coverage
    if (is_directory(corpus)) std::ofstream(corpus / std::to_string(++number)) << sample;
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, room);
  const std::string bytes = gpuqual::test::damaged({data, data + size}, random).substr(0, room);
  return std::copy(bytes.begin(), bytes.end(), data) - data;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_parser().feed({data, data + size});
  return 0;
}
}
