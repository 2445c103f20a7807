// Which card each GPU of a run is a part of, and where that card sits.
#pragma once

#include <map>
#include <string>

#include "core/model/event.hpp"

namespace gpuqual {

// The dies and partitions of a card have the same seat, but for `die`. What is unknown is empty.
struct CardSeat {
  std::string serial;     // also empty if it is a filler, or several cards of the run have it
  std::string unique_id;  // of the card's first GPU
  std::string part_number;
  std::string slot;      // also empty if several cards of the run have it
  std::string slot_pci;  // the address of the card's first GPU
  int die = 0;

  // By which the card can be followed; empty if it cannot.
  const std::string& name() const { return serial.empty() ? unique_id : serial; }
};

// By the index of the GPU.
std::map<int, CardSeat> seats_of(const NodeSeen& node);

// Only where both say so: a card without a name may be any.
bool are_different_cards(const CardSeat& a, const CardSeat& b);

}  // namespace gpuqual
