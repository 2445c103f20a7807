// The driver's metrics tables, filled in by byte offset.
#include <cstring>

#include "emulator/node/clock.hpp"
#include "emulator/sysfs/attributes.hpp"

namespace gpuqual::vnode {
namespace {

constexpr double kEnergyUnitsPerJoule = 65536;

// As in the driver, a field that is not set has all its bits on.
class MetricsTable {
 public:
  MetricsTable(size_t size, uint8_t content_revision) : bytes_(size, '\xff') {
    set<uint16_t>(0, size);
    set<uint8_t>(2, 1);
    set<uint8_t>(3, content_revision);
  }

  template <class Field>
  void set(size_t offset, auto value) {
    const auto field = static_cast<Field>(value);
    std::memcpy(&bytes_.at(offset), &field, sizeof field);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// The bits that say why the firmware holds the clock down.
struct ThrottlerBits {
  unsigned power;
  unsigned junction;

  uint64_t status(const Power& gpu) const {
    return uint64_t{gpu.throttled_by_cap()} << power | uint64_t{gpu.throttled_by_heat()}
                                                           << junction;
  }
};

std::string metrics_1_3(const Subject& gpu) {
  const Power& power = gpu.power();
  const auto on_primary_die = [&](double (Power::*reading)() const) {
    return gpu.is_primary_die() ? gpu.package_total(reading) : 0;
  };
  const bool mi100 = gpu.sku().is(Generation::kMi100);
  const ThrottlerBits own_bits = mi100 ? ThrottlerBits{9, 2} : ThrottlerBits{0, 6};
  const ThrottlerBits common_bits{0, mi100 ? 36U : 32U};
  MetricsTable table(120, 3);
  table.set<uint16_t>(4, power.edge_celsius());
  table.set<uint16_t>(6, power.junction_celsius());
  table.set<uint16_t>(8, power.memory_celsius());
  table.set<uint16_t>(16, power.busy_percent());
  table.set<uint16_t>(22, on_primary_die(&Power::watts));
  table.set<uint64_t>(24, on_primary_die(&Power::joules) * kEnergyUnitsPerJoule);
  table.set<uint64_t>(32, wall_seconds() * 1e9);
  for (const size_t average_then_current : {40, 54}) {
    table.set<uint16_t>(average_then_current, power.engine_mhz());
    table.set<uint16_t>(average_then_current + 4, power.memory_mhz());
  }
  table.set<uint32_t>(68, own_bits.status(power));
  table.set<uint16_t>(74, gpu.config.host_link(gpu.gpu).lanes);
  table.set<uint16_t>(76, gpu.config.host_link(gpu.gpu).gigatransfers * 10);
  for (size_t stack = 0; stack < 4; ++stack)
    table.set<uint16_t>(88 + 2 * stack, power.memory_celsius());
  table.set<uint64_t>(96, wall_seconds() * 1e8);  // the firmware's clock
  table.set<uint64_t>(112, common_bits.status(power));
  return table.bytes();
}

std::string metrics_1_7(const Subject& gpu) {
  const Power& power = gpu.power();
  MetricsTable table(2208, 7);
  table.set<uint16_t>(4, power.junction_celsius());
  table.set<uint16_t>(6, power.memory_celsius());
  table.set<uint16_t>(10, power.watts());
  table.set<uint16_t>(12, power.busy_percent());
  table.set<uint64_t>(24, power.joules() * kEnergyUnitsPerJoule);
  table.set<uint64_t>(32, wall_seconds() * 1e9);
  table.set<uint16_t>(68, gpu.config.host_link(gpu.gpu).lanes);
  table.set<uint16_t>(70, gpu.config.host_link(gpu.gpu).gigatransfers * 10);
  const std::vector<bool> ports = gpu.config.xgmi_ports(gpu.gpu);
  for (size_t port = 0; port < ports.size(); ++port)
    table.set<uint16_t>(264 + 2 * port, ports[port]);
  table.set<uint64_t>(288, wall_seconds() * 1e8);  // the firmware's clock
  for (size_t xcd = 0; xcd < gpu.sku().xcds; ++xcd)
    table.set<uint16_t>(296 + 2 * xcd, power.engine_mhz());
  table.set<uint16_t>(336, power.memory_mhz());
  table.set<uint16_t>(338, gpu.config.partitions);
  return table.bytes();
}

}  // namespace

std::string show_gpu_metrics(const Subject& gpu) {
  return gpu.sku().is(Generation::kMi300) ? metrics_1_7(gpu) : metrics_1_3(gpu);
}

}  // namespace gpuqual::vnode
