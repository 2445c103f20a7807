// What rocm-smi and amd-smi have in common. amd-smi has a copy of rocm-smi inside, with the same
// symbols, so a process loads only one of the two.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "monitor/sources/amd/sensor_files.hpp"
#include "monitor/sources/sensors.hpp"

namespace gpuqual::monitor {

class SmiLibrary {
 public:
  virtual ~SmiLibrary() = default;

  virtual std::optional<std::string> version() const = 0;
  // Gives the library's PCI id of each device, by its number there. Throws std::runtime_error.
  virtual std::map<uint32_t, uint64_t> start() = 0;
  virtual Reading read(uint32_t device, const SensorFiles& files, Quantity quantity) const = 0;
};

// Each throws std::runtime_error if the library cannot be loaded, or this build is without it.
std::unique_ptr<SmiLibrary> load_rocm_smi();
std::unique_ptr<SmiLibrary> load_amd_smi();

// A GPU that cannot tell has all bits set.
inline Reading as_percent(Reading value) { return value <= 100.0 ? value : std::nullopt; }

// The level in force, from the library's own Table of the clock whose file is `file`.
template <class Table, class Fill>
Reading level_in_force_mhz(const SensorFiles& files, const char* file, const Fill& fill) {
  // rocm-smi 5 aborts on a line that is no level: the `S:` of deep sleep, or the `unavailable`
  // that follows a fatal error.
  const size_t levels = files.count_levels(file);
  if (levels == 0) return std::nullopt;
  // rocm-smi 6 put a field in front of the table and made it longer, and file names do not tell the
  // versions apart. So there is room to spare, and a table of another layout shows by its count.
  std::array<Table, 2> room{};
  const Table& table = room.front();
  if (!fill(room.data()) || table.num_supported != levels ||
      table.current >= std::min(levels, std::size(table.frequency))) {
    return std::nullopt;
  }
  return static_cast<double>(table.frequency[table.current]) / 1e6;
}

}  // namespace gpuqual::monitor
