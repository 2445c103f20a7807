#include "core/judge/compare/card_seats.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <vector>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// What a maker leaves in a field that was never programmed.
bool is_filler_serial(const std::string& serial) {
  constexpr std::array<std::string_view, 9> kFillers = {
      "na",           "none",         "null",         "unknown",        "defaultstring",
      "notspecified", "notavailable", "serialnumber", "tobefilledbyoem"};
  std::string plain = lower_case(serial);
  if (plain.starts_with("0x")) plain.erase(0, 2);
  std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  if (plain.find_first_not_of('0') == std::string::npos) return true;
  if (plain.find_first_not_of("fx") == std::string::npos) return true;
  return std::ranges::count(kFillers, plain) > 0 || plain == "0123456789" || plain == "1234567890";
}

std::string package_or_device(const Gpu& gpu) {
  return gpu.package.empty() ? gpu.device_pci() : gpu.package;
}

std::string own_serial(const Gpu& gpu) {
  const std::string serial = trimmed(gpu.serial.value_or(""));
  return is_filler_serial(serial) ? "" : serial;
}

// The GPUs of each card, with its serial. Often only a card's first GPU shows that.
std::vector<std::pair<std::string, std::vector<const Gpu*>>> cards_in(const NodeSeen& node) {
  TextMap serial_of_package;
  std::map<std::string, std::set<std::string>> packages_with;
  for (const Gpu& gpu : node.gpus) {
    const std::string serial = own_serial(gpu);
    if (serial.empty()) continue;
    serial_of_package.emplace(package_or_device(gpu), serial);
    packages_with[serial].insert(package_or_device(gpu));
  }
  std::map<std::pair<std::string, std::string>, std::pair<std::string, std::vector<const Gpu*>>>
      cards;
  for (const Gpu& gpu : node.gpus) {
    std::string serial = serial_of_package[package_or_device(gpu)];
    if (std::ssize(packages_with[serial]) > gpu.dies()) serial.clear();
    auto& card = cards[{serial, serial.empty() ? package_or_device(gpu) : ""}];
    card.first = serial;
    card.second.push_back(&gpu);
  }
  return values_of(cards);
}

}  // namespace

std::map<int, CardSeat> seats_of(const NodeSeen& node) {
  std::map<int, CardSeat> seats;
  std::map<std::string, int> cards_in_slot;
  std::map<std::string, int> cards_with_id;
  for (const auto& [serial, gpus] : cards_in(node)) {
    const Gpu& first = *gpus.front();
    CardSeat seat{.serial = serial, .unique_id = first.unique_id, .slot_pci = first.device_pci()};
    std::set<std::string> devices;
    for (const Gpu* gpu : gpus) {
      if (seat.slot.empty()) seat.slot = gpu->slot.value_or("");
      if (seat.part_number.empty()) seat.part_number = gpu->part_number.value_or("");
      devices.insert(gpu->device_pci());
    }
    // A run that was given only the second die.
    if (first.dies() > 1 && !first.package.empty() && !devices.contains(first.package)) {
      seat.slot_pci = first.package;
      devices.insert("");
    }
    ++cards_in_slot[seat.slot];
    ++cards_with_id[seat.unique_id];
    for (const Gpu* gpu : gpus) {
      seat.die = static_cast<int>(std::distance(devices.begin(), devices.find(gpu->device_pci())));
      seats[gpu->index] = seat;
    }
  }
  for (auto& [index, seat] : seats) {
    if (cards_in_slot[seat.slot] > 1) seat.slot.clear();
    if (cards_with_id[seat.unique_id] > 1) seat.unique_id.clear();
  }
  return seats;
}

bool are_different_cards(const CardSeat& a, const CardSeat& b) {
  if (!a.serial.empty() && !b.serial.empty()) return a.serial != b.serial;
  return !a.unique_id.empty() && !b.unique_id.empty() && a.unique_id != b.unique_id;
}

}  // namespace gpuqual
