// Device printf, which like device assert and malloc calls the host through PCIe atomics.
#include "fixtures/workloads/words.hpp"
#include "kernels/print.hpp"
#include "suites/runtime/printed_output.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Printf, Lines, .purpose = "Every line that a kernel prints arrives, once and intact",
              .level = Level::kStandard, .finding = kind::kWrongResult) {
  const WordList values = random_words(check.by_budget(1000, 70), check.next_seed());
  const Buffer<uint32_t> in(values);
  std::vector<std::string> lines(values.size());
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = kernels::printed_line(i, values[i]);

  const auto print = [&] {
    const hipError_t launched = kernels::print_lines(in.data(), in.size());
    if (launched == hipErrorIllegalState) {
      check.fail("the runtime refuses kernels that use printf, as it does without PCIe atomics",
                 kind::kPcieAtomics);
      throw Check::Stop();
    }
    HIP_CHECK(launched);
    HIP_CHECK(hipDeviceSynchronize());
  };
  check.verify("print from a kernel",
               [&] { return compare_lines(capture_stdout(print), "thread ", lines); });
}

}  // namespace gpuqual
