// The table of SKUs. docs/virtual-node.md says which figures are captured and which are assumed.
#include "emulator/node/sku.hpp"

#include <utility>

namespace gpuqual::vnode {
namespace {

using enum Generation;

// clang-format off
//                                                     engines slots waves LDS  L2    capability  MEC  SDMA xGMI GT/s class     bus
constexpr Chip kGfx900{kVega10, "gfx900", "vega10",     90000, 4, 16, 10,  64, 4096, 0x0840a280, 468, 434,  0,  8, 0x030000, 2048};
constexpr Chip kGfx906{kVega20, "gfx906", "vega20",     90006, 4, 16, 10,  64, 4096, 0x0c77a280, 468, 145,  0, 16, 0x038000, 4096};
constexpr Chip kGfx908{kMi100,  "gfx908", "arcturus",   90008, 8, 16, 10,  64, 8192, 0x0c77a280,  65,  18,  6, 16, 0x038000, 4096};
constexpr Chip kGfx90a{kMi200,  "gfx90a", "aldebaran",  90010, 8, 14,  8,  64, 8192, 0x2c77a280,  92,   9,  3, 16, 0x038000, 4096};
constexpr Chip kGfx942{kMi300,  "gfx942", "ip discovery", 90402, 4, 10, 8,  64, 4096, 0xac77a280, 192,  25, 14, 32, 0x120000, 8192};
constexpr Chip kGfx950{kMi300,  "gfx950", "ip discovery", 90500, 4,  9, 8, 160, 4096, 0xac77a280,  32,  12, 14, 32, 0x120000, 8192};
// The Radeon VII is a display card on PCIe 3, the MI300A follows a dump of a real node, and the
// MI350P is half an MI350X.
constexpr Chip kRadeon7{kVega20, "gfx906", "vega20",    90006, 4, 16, 10,  64, 4096, 0x0840a280, 468, 145,  0,  8, 0x030000, 4096};
constexpr Chip kMi300a{kMi300,  "gfx942", "ip discovery", 90402, 4, 10, 8,  64, 4096, 0x3c67a280, 138,  19, 10, 32, 0x120000, 8192};
constexpr Chip kMi350p{kMi300,  "gfx950", "ip discovery", 90500, 4,  9, 8, 160, 4096, 0xac77a280,  32,  12,  6, 32, 0x120000, 4096};
// clang-format on

}  // namespace

ThermalLimits Sku::thermal_limits() const {
  if (is(kVega10)) return {{85, 90}, {105, 110}, {95, 100}};
  if (is(kMi300)) return {{}, {100, 110}, {105, 115}};
  return {{100, 105}, {100, 105}, {94, 99}};
}

std::optional<unsigned> Sku::virtual_function_id() const {
  constexpr std::pair<unsigned, unsigned> kIds[] = {
      {0x6860, 0x686c}, {0x740f, 0x7410}, {0x74a1, 0x74b5}, {0x74a2, 0x74b6},
      {0x75a8, 0x75b8}, {0x74a5, 0x74b9}, {0x75a0, 0x75b0}, {0x75a3, 0x75b3}};
  for (const auto& [physical, of_guest] : kIds) {
    if (physical == device_id) return of_guest;
  }
  return std::nullopt;
}

std::span<const Sku> skus() {
  // Never destroyed: the runtime's threads still use the GPU while the process exits.
  // clang-format off
  static const auto& table = *new std::vector<Sku>{
    // name, product, chip, device id, revision, dies, XCDs, CUs, GiB, GB/s,
    //   engine levels, memory levels, idle MHz, idle W, cap W, hive size, xGMI MB/s,
    //   xGMI to the host, shared memory
    {"mi25", "Radeon Instinct MI25", kGfx900, 0x6860, 0x01, 1, 1, 64, 16, 385,
       {852, 991, 1138, 1269, 1348, 1399, 1440, 1500}, {167, 500, 800, 945}, 852, 8, 220, 1, 0},
    {"ssg", "Radeon Pro SSG", kGfx900, 0x6862, 0x00, 1, 1, 64, 16, 385,
       {852, 991, 1138, 1269, 1348, 1399, 1440, 1500}, {167, 500, 800, 945}, 852, 12, 220, 1, 0},
    {"vega56", "Radeon RX Vega", kGfx900, 0x687f, 0xc3, 1, 1, 56, 8, 335,
       {852, 991, 1138, 1269, 1312, 1474, 1538, 1590}, {167, 500, 700, 800}, 852, 8, 260, 1, 0},
    {"vega64", "Radeon RX Vega", kGfx900, 0x687f, 0xc1, 1, 1, 64, 8, 385,
       {852, 991, 1084, 1138, 1200, 1401, 1536, 1630}, {167, 500, 800, 945}, 852, 8, 260, 1, 0},
    {"mi50", "Radeon Instinct MI50", kGfx906, 0x66a1, 0x02, 1, 1, 60, 32, 830,
       {925, 930, 1032, 1143, 1282, 1386, 1485, 1606, 1725}, {350, 800, 1000}, 925, 18, 225, 1, 0},
    {"mi60", "Radeon Instinct MI60", kGfx906, 0x66a1, 0x00, 1, 1, 64, 32, 830,
       {925, 930, 1032, 1143, 1282, 1386, 1485, 1606, 1800}, {350, 800, 1000}, 925, 18, 225, 1, 0},
    {"radeonvii", "AMD Radeon VII", kRadeon7, 0x66af, 0xc1, 1, 1, 60, 16, 820,
       {700, 808, 1134, 1372, 1546, 1683, 1749, 1773, 1800}, {350, 800, 1000}, 700, 18, 250, 1, 0},
    {"mi100", "AMD Instinct MI100", kGfx908, 0x738c, 0x01, 1, 1, 120, 32, 1030,
       {300, 495, 731, 962, 1029, 1087, 1147, 1189, 1235, 1283, 1319, 1363, 1404, 1430, 1472, 1502},
       {600, 800, 1000, 1200}, 300, 34, 290, 4, 46000},
    {"mi210", "AMD Instinct MI210", kGfx90a, 0x740f, 0x02, 1, 1, 104, 64, 1350,
       {500, 1700}, {400, 700, 1200, 1600}, 800, 42, 300, 4, 50000},
    {"mi250", "AMD Instinct MI250", kGfx90a, 0x740c, 0x01, 2, 1, 104, 64, 1330,
       {500, 1700}, {400, 700, 1200, 1600}, 800, 90, 560, 16, 50000},
    {"mi250x", "AMD Instinct MI250X", kGfx90a, 0x7408, 0x00, 2, 1, 110, 64, 1330,
       {500, 1700}, {400, 700, 1200, 1600}, 800, 90, 560, 16, 50000, true},
    {"mi300a", "AMD Instinct MI300A", kMi300a, 0x74a0, 0x00, 1, 6, 228, 128, 3650,
       {500, 2100}, {900, 1100, 1200, 1300}, 132, 110, 550, 4, 128000, true, true},
    {"mi300x", "AMD Instinct MI300X", kGfx942, 0x74a1, 0x00, 1, 8, 304, 192, 4480,
       {500, 2100}, {900, 1100, 1200, 1300}, 132, 150, 750, 8, 64000},
    {"mi308x", "AMD Instinct MI308X", kGfx942, 0x74a2, 0x00, 1, 4, 80, 192, 2000,
       {500, 1420}, {900, 1100, 1200, 1300}, 132, 150, 650, 8, 64000},
    {"mi325x", "AMD Instinct MI325X", kGfx942, 0x74a5, 0x00, 1, 8, 304, 256, 4900,
       {500, 2100}, {900, 1100, 1300, 1500}, 132, 150, 1000, 8, 64000},
    {"mi350p", "AMD Instinct MI350P", kMi350p, 0x75a8, 0x00, 1, 4, 128, 144, 3150,
       {500, 2200}, {1900, 2000}, 132, 120, 600, 1, 0},
    {"mi350x", "AMD Instinct MI350X", kGfx950, 0x75a0, 0x00, 1, 8, 256, 288, 6300,
       {500, 2200}, {1900, 2000}, 132, 230, 1000, 8, 76000},
    {"mi355x", "AMD Instinct MI355X", kGfx950, 0x75a3, 0x00, 1, 8, 256, 288, 6300,
       {500, 2400}, {1900, 2000}, 132, 240, 1400, 8, 76000},
  };
  // clang-format on
  return table;
}

}  // namespace gpuqual::vnode
