// The parameters of the amdgpu module that bear on compute GPUs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpuqual::vnode {

struct ParameterType {
  enum Format : uint8_t { kSigned, kUnsigned, kHexadecimal, kYesOrNo };

  std::string_view name;
  int64_t preset;
  Format format = kSigned;
  int64_t least = INT32_MIN;
  int64_t most = UINT32_MAX;

  // As the file in /sys/module/amdgpu/parameters has it.
  std::string show(int64_t value) const;
};

std::span<const ParameterType> parameter_types();

// Plain data, since all processes of a node share it.
class Parameters {
 public:
  int64_t operator[](std::string_view name) const;
  bool is_set(std::string_view name) const { return given_.at(index_of(name)).has_value(); }
  void set(std::string_view name, int64_t value) { given_.at(index_of(name)) = value; }

 private:
  static size_t index_of(std::string_view name);

  std::array<std::optional<int64_t>, 64> given_{};
};

}  // namespace gpuqual::vnode
