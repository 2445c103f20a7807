// The driver's metrics tables, filled in by byte offset.
#include <algorithm>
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

  template <class Field>
  void fill(size_t offset, size_t count, auto value) {
    for (size_t i = 0; i < count; ++i) set<Field>(offset + i * sizeof(Field), value);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// The firmware adds to its counters once a millisecond, and lets them wrap around.
uint32_t firmware_ticks(double seconds) { return static_cast<uint64_t>(seconds * 1e3); }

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
  table.fill<uint16_t>(10, 3, power.edge_celsius());  // the voltage regulators
  table.set<uint16_t>(16, power.busy_percent());
  table.set<uint16_t>(18, power.memory_busy_percent());
  table.set<uint16_t>(20, 0);  // the video engines
  table.set<uint16_t>(22, on_primary_die(&Power::watts));
  table.set<uint64_t>(24, on_primary_die(&Power::joules) * kEnergyUnitsPerJoule);
  table.set<uint64_t>(32, wall_seconds() * 1e9);
  for (const size_t average_then_current : {40, 54}) {
    table.set<uint16_t>(average_then_current, power.engine_mhz());
    table.set<uint16_t>(average_then_current + 2, side_clock_mhz(gpu, SideClock::kSoc));
    table.set<uint16_t>(average_then_current + 4, power.memory_mhz());
  }
  table.set<uint32_t>(68, own_bits.status(power));
  table.set<uint16_t>(74, gpu.config.host_link(gpu.gpu).lanes);
  table.set<uint16_t>(76, gpu.config.host_link(gpu.gpu).gigatransfers * 10);
  table.set<uint32_t>(80, firmware_ticks(power.time_spent().busy * 100));
  table.set<uint32_t>(84, firmware_ticks(power.time_spent().busy * 50));
  table.fill<uint16_t>(88, 4, power.memory_celsius());
  table.set<uint64_t>(96, wall_seconds() * 1e8);  // the firmware's clock
  table.set<uint64_t>(112, common_bits.status(power));
  return table.bytes();
}

void add_throttle_counters(MetricsTable& table, const TimeSpent& time) {
  table.set<uint32_t>(40, firmware_ticks(time.in_all));
  table.fill<uint32_t>(44, 5, 0);  // PROCHOT, power, and the heat of socket, regulators and memory
  table.set<uint32_t>(48, firmware_ticks(time.throttled_by_cap));
  table.set<uint32_t>(52, firmware_ticks(time.throttled_by_heat));
}

// No traffic is counted, so the bandwidths and the xGMI totals are 0.
void add_link_counters(MetricsTable& table, const Subject& gpu) {
  constexpr unsigned kXgmiLanes = 16;
  table.set<uint16_t>(72, kXgmiLanes);
  table.set<uint16_t>(74, gpu.sku().xgmi_mbps * 8 / kXgmiLanes / 1000);
  table.fill<uint64_t>(88, 5, 0);  // two bandwidths, recoveries, replays and their roll-overs
  table.set<uint64_t>(112, gpu.state().pcie_replays);
  table.fill<uint32_t>(128, 2, gpu.state().pcie_errors);  // NAKs sent and received
  table.fill<uint64_t>(136, 16, 0);
  table.set<uint32_t>(2200, 0);  // recoveries that the link's other end began
}

// The load of each XCD and video engine, by partition.
void add_partition_loads(MetricsTable& table, const Subject& gpu) {
  constexpr size_t kFirst = 344;
  constexpr size_t kBytesEach = 232;
  constexpr size_t kJpegEnginesOfVcn = 8;
  const size_t xcds = gpu.config.xcds();
  const size_t vcns = std::max<size_t>(xcds / 2, 1);
  for (int partition = 0; partition < gpu.config.partitions; ++partition) {
    const size_t at = kFirst + partition * kBytesEach;
    table.fill<uint32_t>(at, xcds, gpu.power().busy_percent());
    table.fill<uint16_t>(at + 32, vcns * kJpegEnginesOfVcn, 0);
    table.fill<uint16_t>(at + 96, vcns, 0);
    table.fill<uint64_t>(at + 104, xcds, gpu.power().time_spent().busy * 1e5);
  }
}

std::string metrics_1_7(const Subject& gpu) {
  const Power& power = gpu.power();
  MetricsTable table(2208, 7);
  table.set<uint16_t>(4, power.junction_celsius());
  table.set<uint16_t>(6, power.memory_celsius());
  table.set<uint16_t>(8, power.edge_celsius());  // a voltage regulator
  table.set<uint16_t>(10, power.watts());
  table.set<uint16_t>(12, power.busy_percent());
  table.set<uint16_t>(14, power.memory_busy_percent());
  constexpr double kTransfersPerClock = 4;
  table.set<uint64_t>(
      16, kTransfersPerClock * gpu.sku().memory_mhz.back() * gpu.sku().chip.memory_bus_bits / 8e3);
  table.set<uint64_t>(24, power.joules() * kEnergyUnitsPerJoule);
  table.set<uint64_t>(32, wall_seconds() * 1e9);
  add_throttle_counters(table, power.time_spent());
  table.set<uint32_t>(64, 0);  // no clock is locked
  table.set<uint32_t>(76, firmware_ticks(power.time_spent().busy * 100));
  table.set<uint32_t>(80, firmware_ticks(power.time_spent().busy * 50));
  add_link_counters(table, gpu);
  table.set<uint16_t>(68, gpu.config.host_link(gpu.gpu).lanes);
  table.set<uint16_t>(70, gpu.config.host_link(gpu.gpu).gigatransfers * 10);
  const std::vector<bool> ports = gpu.config.xgmi_ports(gpu.gpu);
  for (size_t port = 0; port < ports.size(); ++port)
    table.set<uint16_t>(264 + 2 * port, ports[port]);
  table.set<uint64_t>(288, wall_seconds() * 1e8);  // the firmware's clock
  table.fill<uint16_t>(296, gpu.sku().xcds, power.engine_mhz());
  const size_t base_dies = gpu.sku().xcds / 2;
  table.fill<uint16_t>(312, base_dies, side_clock_mhz(gpu, SideClock::kSoc));
  table.fill<uint16_t>(320, base_dies, side_clock_mhz(gpu, SideClock::kVideo));
  table.fill<uint16_t>(328, base_dies, side_clock_mhz(gpu, SideClock::kDecoder));
  table.set<uint16_t>(336, power.memory_mhz());
  table.set<uint16_t>(338, gpu.config.partitions);
  add_partition_loads(table, gpu);
  return table.bytes();
}

}  // namespace

std::string show_gpu_metrics(const Subject& gpu) {
  return gpu.sku().is(Generation::kMi300) ? metrics_1_7(gpu) : metrics_1_3(gpu);
}

}  // namespace gpuqual::vnode
