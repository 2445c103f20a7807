// The operators of neural networks, in device memory, against double-precision references: a check
// for each family and type, such as Convolution.WinogradFp16.
#include "suites/operators/operator_run.hpp"

namespace gpuqual {
namespace {

struct OperatorCase {
  std::vector<kernels::HostTensor> inputs;
  std::vector<kernels::Expected> expected;
};

// A large reference takes seconds of a core, and every GPU's process computes it at once. Where
// they have few cores among them, that must not be taken for a hang of the GPU.
OperatorCase prepare_case(Check& check, const kernels::Operation& operation) {
  constexpr size_t kLargeInput = 1 << 20;
  if (operation.inputs.front().size() >= kLargeInput) {
    check.step("the CPU's reference for " + describe(operation), 5min);
  }
  OperatorCase prepared{kernels::random_inputs(operation, check.next_seed())};
  prepared.expected = kernels::expected_outputs(operation, prepared.inputs);
  return prepared;
}

// Each tensor is an allocation of its own and of its exact size, so a memory checker sees overruns.
Comparison run_operation(const kernels::Operation& operation, const OperatorCase& prepared,
                         Memory memory) {
  std::vector<Buffer<std::byte>> input_buffers;
  kernels::Tensors in;
  in.reserve(prepared.inputs.size());
  for (const kernels::HostTensor& input : prepared.inputs) {
    in.push_back({input_buffers.emplace_back(input.bytes, memory).data(), input.type});
  }
  std::vector<Buffer<std::byte>> output_buffers;
  kernels::Tensors out;
  for (const kernels::TensorSpec& spec : operation.outputs) {
    auto& buffer = output_buffers.emplace_back(spec.size() * bytes_of(spec.type), memory);
    buffer.poison();
    out.push_back({buffer.data(), spec.type});
  }

  HIP_CHECK(operation.launch(in, out));
  std::vector<kernels::HostTensor> outputs;
  outputs.reserve(out.size());
  for (size_t i = 0; i < out.size(); ++i) {
    outputs.push_back({out[i].type, output_buffers[i].download()});
  }
  return compare_outputs(operation, prepared.expected, outputs);
}

void register_operator_check(const OperatorFamily& family, kernels::Type type) {
  std::string name = family.name + type_name(type);
  if (name == "Reduction.SumFp32") name = "Reduction.Sum";
  const bool is_quick = name == "Reduction.Sum" || name == "Softmax.ForwardFp32";
  const CheckSpec spec{.purpose = fmt::format("{} ({})", family.purpose, type_name(type)),
                       .level = is_quick ? Level::kQuick : Level::kStandard};
  register_check(name, spec, [&family, type](Check& check) {
    const auto scale = check.by_budget(OperatorScale::kLarge, OperatorScale::kSmall);
    verify_operations(check, family.operations(type, scale), Memory::kDevice);
  });
}

const bool operator_checks_are_registered = [] {
  for (const OperatorFamily& family : operator_families()) {
    for (const kernels::Type type : kOperatorTypes) register_operator_check(family, type);
  }
  return true;
}();

}  // namespace

void verify_operations(Check& check, const Operations& operations, Memory memory) {
  const bool migrates = memory == Memory::kManaged || memory == Memory::kPageable;
  for (const kernels::Operation& operation : operations) {
    const OperatorCase prepared = prepare_case(check, operation);
    Attribution cause;
    const auto mismatch = check.find_mismatch(describe(operation), [&] {
      Comparison comparison = run_operation(operation, prepared, memory);
      if (!comparison.passed() && migrates &&
          run_operation(operation, prepared, Memory::kDevice).passed()) {
        cause = kind::kBadMigration;
        comparison.remark += ", which is right in device memory";
      }
      return comparison;
    });
    if (!check.expect(!mismatch, mismatch.value_or(""), cause)) throw Check::Stop();
  }
}

}  // namespace gpuqual
