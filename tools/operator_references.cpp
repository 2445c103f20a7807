// Writes the inputs and reference outputs of every operator to standard output, for
// compare_with_pytorch.py. It uses no GPU. Each operation is a line of JSON, followed by the
// elements of its inputs and then of its outputs, as raw doubles.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/json.hpp"
#include "suites/operators/operator_families.hpp"

namespace gpuqual {
namespace {

std::vector<std::string> json_members(const std::vector<kernels::TensorSpec>& specs) {
  std::vector<std::string> members;
  members.reserve(specs.size());
  for (const auto& spec : specs)
    members.push_back(fmt::format("{}: {}", dump(spec.name), spec.shape));
  return members;
}

template <class Element>
void write_doubles(size_t count, const Element& element) {
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = element(i);
  std::fwrite(values.data(), sizeof(double), count, stdout);
}

void write_operation(const std::string& family, const kernels::Operation& operation,
                     uint64_t seed) {
  fmt::print(R"({{"family": {}, "description": {}, "function": {}, "variant": {}, )"
             R"("settings": {}, "inputs": {{{}}}, "outputs": {{{}}}}})"
             "\n",
             dump(family), dump(describe(operation)), dump(operation.function),
             dump(operation.variant), operation.settings,
             fmt::join(json_members(operation.inputs), ", "),
             fmt::join(json_members(operation.outputs), ", "));
  const std::vector<kernels::HostTensor> inputs = kernels::random_inputs(operation, seed);
  for (const kernels::HostTensor& input : inputs) {
    write_doubles(input.size(), [&](size_t i) { return input.view()[i]; });
  }
  for (const kernels::Expected& output : kernels::expected_outputs(operation, inputs)) {
    write_doubles(output.size(), [&](size_t i) { return output[i].value; });
  }
}

void write_operations(OperatorScale scale) {
  uint64_t seed = 0;
  for (const OperatorFamily& family : operator_families()) {
    for (const kernels::Type type : kOperatorTypes) {
      for (const kernels::Operation& operation : family.operations(type, scale)) {
        write_operation(family.name + type_name(type), operation, ++seed);
      }
    }
  }
}

}  // namespace
}  // namespace gpuqual

int main(int argc, char** argv) {
  using enum gpuqual::OperatorScale;
  const std::map<std::string, gpuqual::OperatorScale> scales{
      {"small", kSmall}, {"medium", kMedium}, {"large", kLarge}};
  if (argc != 2 || !scales.contains(argv[1]) || isatty(STDOUT_FILENO)) {
    fmt::print(stderr, "Usage: gpuqual-operator-references small|medium|large > FILE\n");
    return 2;
  }
  gpuqual::write_operations(scales.at(argv[1]));
  if (std::fflush(stdout) == 0 && !std::ferror(stdout)) return 0;
  std::perror("cannot write the references");
  return 1;
}
