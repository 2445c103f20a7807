// Whether one symptom follows a card or stays with a slot.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/judge/history/trouble.hpp"

namespace gpuqual::history {

// One run's word on whether a GPU has the symptom.
struct Sighting {
  const Stay* stay = nullptr;
  const Reading* reading = nullptr;
  bool shows = false;
  // Where it shows:
  const Fault* fault = nullptr;  // or else a figure that is behind
  double lag = 0;
  double usual = 0;
};

struct Symptom {
  std::string name;
  int figure = 0;  // 0 for a kind of fault
  bool is_about_speed = false;
  // Fewer sightings may be noise: in one slot, and in two together.
  size_t fewest_alone = 1;
  size_t fewest_together = 2;
  // They must cover each card that shows it, and each host in which one does.
  std::vector<Sighting> sightings;
};

void place_symptom(const Symptom& symptom, Troubles& troubles);

}  // namespace gpuqual::history
