// Prints what one source alone reads of each GPU, with no other to fill its gaps.
#include <iostream>

#include "core/base/json.hpp"
#include "core/node/amd_inventory.hpp"
#include "monitor/sources/sensors.hpp"

int main(int /*argc*/, char** argv) try {
  using namespace gpuqual;
  using monitor::Quantity;
  const auto source = monitor::platform_sources(parse_sensors(argv[1])).front();
  source->await_start();
  Json gpus;
  for (const Gpu& gpu : read_amd_inventory(built_in_profiles()).gpus) {
    Json readings;
    for (const auto& [name, quantity] : {std::pair{"level", Quantity::kEngineLevel},
                                         {"memory clock", Quantity::kMemoryClock},
                                         {"power", Quantity::kPower},
                                         {"busy", Quantity::kBusy},
                                         {"edge", Quantity::kEdgeTemperature},
                                         {"junction", Quantity::kJunctionTemperature},
                                         {"memory", Quantity::kMemoryTemperature},
                                         {"junction limit", Quantity::kCriticalJunctionTemperature},
                                         {"memory limit", Quantity::kCriticalMemoryTemperature}}) {
      readings[name] = source->read(gpu, quantity);
    }
    gpus.push_back(readings);
  }
  std::cout << '\n' << dump(gpus) << '\n';
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 2;
}
