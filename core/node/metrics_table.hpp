// amdgpu's gpu_metrics table, in the layouts of the driver's kgd_pp_interface.h. It is not read
// through rocm-smi, which refuses any table that is newer than itself.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/gpu.hpp"

namespace gpuqual {

// Empty if there is none. It is a call to the GPU's firmware, and can block.
std::string read_metrics_table(const Gpu& gpu);

template <class Field>
std::optional<Field> table_field(std::string_view table, size_t offset) {
  Field field{};
  if (offset + sizeof field > table.size()) return std::nullopt;
  std::memcpy(&field, table.data() + offset, sizeof field);
  return field;
}

// The N of version 1.N. None for the tables of other formats, which are those of APUs.
std::optional<int> metrics_revision(std::string_view table);

// Version 1.9 is a list of attributes. Gives the bytes of one's values; empty if it is not listed.
std::string_view listed_attribute(std::string_view table, unsigned id);

struct XgmiPorts {
  int up = 0;
  int down = 0;  // those that are disabled are neither
};

// None if the table does not say, as those before version 1.7 do not.
std::optional<XgmiPorts> xgmi_ports(std::string_view metrics_table);

}  // namespace gpuqual
