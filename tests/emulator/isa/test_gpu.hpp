// A fixture that runs the kernels of kernels.hip on this process's own memory, for each GPU target.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "emulator/isa/dispatch.hpp"

namespace gpuqual::vnode {

// Every address is its own host address, except in the first page.
class IdentitySpace : public AddressSpace {
 public:
  MemorySpan translate(uint64_t address, bool write) override;

  // Gives the pages of `data` the attributes of `kind`.
  template <class T>
  void describe(const std::vector<T>& data, const MemorySpan& kind) {
    special_ = kind;
    special_.begin = reinterpret_cast<uint64_t>(data.data());
    special_.end = special_.begin + data.size() * sizeof(T);
  }

  uint64_t span_bytes = uint64_t{1} << 30;

 private:
  MemorySpan special_;
};

struct Grid {
  uint32_t groups = 1;
  uint16_t group_size = 64;
  uint16_t group_depth = 1;  // along both y and z
  uint32_t depth = 1;        // in work-items
};

class TestGpu : public testing::TestWithParam<std::string> {
 protected:
  static constexpr unsigned kCus = 10;

  TestGpu();

  // Vectors are passed as pointers.
  template <class... Arguments>
  DispatchResult launch(const std::string& kernel, Grid grid, Arguments&&... arguments) {
    std::vector<std::byte> kernargs;
    (append(kernargs, arguments), ...);
    return launch_packed(kernel, grid, kernargs);
  }

  // The same, for a kernel that must end well.
  template <class... Arguments>
  DispatchCost run(const std::string& kernel, Grid grid, Arguments&&... arguments) {
    const DispatchResult result = launch(kernel, grid, arguments...);
    EXPECT_EQ(result.outcome, DispatchOutcome::kDone) << kernel << ": " << result.message;
    return result.cost;
  }

  bool has_kernel(const std::string& kernel) const { return symbols_.contains(kernel + ".kd"); }

  GpuShape gpu_{.gfx = GetParam(), .xcds = 2, .cus_per_engine = {3, 2}};
  IdentitySpace memory_;
  Dispatch dispatch_;

 private:
  template <class T>
  static void append(std::vector<std::byte>& kernargs, const T& value) {
    if constexpr (requires { value.data(); }) {
      append(kernargs, value.data());
    } else if constexpr (std::is_pointer_v<T>) {
      append(kernargs, reinterpret_cast<uint64_t>(value));
    } else {
      kernargs.resize((kernargs.size() + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T));
      std::memcpy(&kernargs[kernargs.size() - sizeof(T)], &value, sizeof(T));
    }
  }

  void load_code_object();
  DispatchResult launch_packed(const std::string& kernel, Grid grid,
                               std::vector<std::byte> kernargs);

  amd_queue_t queue_{};
  std::vector<char> image_;
  std::map<std::string, uint64_t> symbols_;
};

#define ISA_TEST_SUITE(name)                                             \
  INSTANTIATE_TEST_SUITE_P(Isa, name, testing::Values(ISA_TEST_TARGETS), \
                           [](const auto& target) { return target.param; })

}  // namespace gpuqual::vnode
