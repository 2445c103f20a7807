// The bits are those of the driver's amdgpu_smu.h.
#include "core/node/power/throttle.hpp"

#include <array>
#include <utility>

#include "core/node/metrics_table.hpp"

namespace gpuqual {
namespace {

// Of PROCHOT, power, the socket's heat, the regulators' and the memory's.
using ResidencyCounters = std::array<uint32_t, 5>;

std::optional<ResidencyCounters> listed_residencies(std::string_view table) {
  unsigned id = 10;
  ResidencyCounters counters{};
  for (uint32_t& counter : counters) {
    const auto value = table_field<uint32_t>(listed_attribute(table, id++), 0);
    if (!value) return std::nullopt;
    counter = *value;
  }
  return counters;
}

}  // namespace

std::optional<Throttle> ThrottleReader::read(std::string_view table) {
  const int revision = metrics_revision(table).value_or(0);
  if (revision == 3) {
    // The driver sets every bit of a field that the firmware lacks.
    const uint64_t bits = table_field<uint64_t>(table, 112).value_or(UINT64_MAX);
    if (bits == UINT64_MAX) return std::nullopt;
    return Throttle{.thermal = (bits >> 32 & 0xffff) != 0, .power = (bits & 0xffff'ffff) != 0};
  }
  if (revision < 6 || revision > 9) return std::nullopt;

  const auto counters = revision == 9
                            ? listed_residencies(table)
                            : table_field<ResidencyCounters>(table, revision == 6 ? 36 : 44);
  if (!counters || counters->at(1) == UINT32_MAX) return std::nullopt;
  const auto [prochot, power, socket, regulator, memory] = *counters;
  const Residency now{uint64_t{prochot} + socket + regulator + memory, power};
  const std::optional<Residency> before = std::exchange(last_, now);
  if (!before) return std::nullopt;
  return Throttle{.thermal = now.thermal > before->thermal, .power = now.power > before->power};
}

}  // namespace gpuqual
