// What a burn saw, window by window, and what is wrong with its worst windows.
#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/telemetry.hpp"
#include "suites/power/busy_clock.hpp"

namespace gpuqual {

struct BurnWindow {
  double begins = 0;     // seconds into the burn
  double gigabytes = 0;  // read and written; the arithmetic is in proportion
  double busy_seconds = 0;
  TelemetrySummary telemetry;

  double rate() const { return gigabytes / busy_seconds; }
  std::optional<SensorRange> sensor(const std::string& name) const;
};

struct BurnFault {
  FindingKind kind;
  Severity severity;
  std::string message;
};

struct BurnRecord {
  std::vector<BurnWindow> windows;  // without the first moments, in which clocks and power settle
  int max_mhz = 0;
  PowerSettings settings;   // with the cap of the package
  int gpus_in_package = 1;  // the others may be idle

  // These need at least one window.
  const BurnWindow& slowest() const;
  const BurnWindow& fastest() const;

  // Of all windows; none if none has the sensor.
  std::optional<double> lowest(const std::string& sensor, double SensorRange::*figure) const;
  std::optional<double> highest(const std::string& sensor, double SensorRange::*figure) const;

  // "power and heat", "heat", "power", "none" or "not shown by this GPU"
  std::string throttle_reasons() const;

  std::vector<BurnFault> faults() const;
};

}  // namespace gpuqual
