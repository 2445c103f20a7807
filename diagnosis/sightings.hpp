// Counts the troubled lines of a log by kind and device, and works out which GPU each concerns.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/log_patterns.hpp"
#include "diagnosis/pci_topology.hpp"

namespace gpuqual::diagnosis {

struct Sighting {
  const LogPattern& pattern;
  Severity severity;
  std::optional<PciAddress> device;
  uint64_t line_number;
  std::string_view line;
};

class Sightings {
 public:
  // How many lines apart two lines can be and still belong to one event.
  static constexpr uint64_t kNearby = 8;

  void add(const Sighting& sighting, const PciTopology& topology);
  // A line that names its GPU, and speaks for the lines around it that name none.
  void add_incident(PciAddress gpu, uint64_t line_number);

  // `seen` has the clues of all lines.
  std::vector<Finding> findings(const PciTopology& topology, Clues seen) const;

 private:
  struct Key {
    std::string_view kind;
    std::optional<PciAddress> device;
    const LogPattern* conditional = nullptr;  // such lines are counted apart until the end
    auto operator<=>(const Key&) const = default;
  };

  struct Tally {
    uint64_t lines = 0;
    uint64_t first_line = 0;
    Severity severity = Severity::kInfo;
    std::string evidence;     // the first line of the worst severity
    std::string_view advice;  // of that line's pattern
    bool inferred = false;    // none of the lines names the GPU
    void count(const Sighting& sighting);
    void merge(const Tally& other);
  };

  // Lines without an address, held until an incident does or does not follow.
  struct Waiting {
    Key key;  // with the GPU of an incident just before, if any
    Tally tally;
  };

  void assign_waiting(uint64_t before_line, std::optional<PciAddress> gpu);
  void drop_unfounded(const PciTopology& topology, Clues seen);
  void drop_explained();
  std::map<Key, Tally> by_gpu(const PciTopology& topology, Clues seen) const;

  std::map<Key, Tally> tallies_;
  std::vector<Waiting> waiting_;
  std::optional<PciAddress> incident_gpu_;
  uint64_t incident_line_ = 0;
};

}  // namespace gpuqual::diagnosis
