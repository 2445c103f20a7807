// A sysfs tree of AMD GPUs, written from a short description.
#pragma once

#include "core/node/amd_inventory.hpp"
#include "suites/inventory/audit.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {

struct Card {
  int device_id = 0x740f;
  int gfx = 90010;
  int compute_units = 104;  // of each partition
  int xcds = 1;             // likewise
  int partitions = 1;
  std::string mode;
  uint64_t gib = 64;
  uint64_t hive = 0;
  int host_link_type = 2;
  int host_link_flags = 1;
  bool in_guest = false;
};

const Card kMi210;
const Card kMi250{.device_id = 0x740c, .hive = 1};
const Card kMi300x{0x74a1, 90402, 304, 8, 1, "SPX", 192, 1};
const Card kMi300xInCpx{0x74a1, 90402, 38, 1, 8, "CPX", 192, 1};

// From the CPU down: the root port, a switch on the board, the switch in the card, and the GPU.
enum Port { kRoot, kSwitchUp, kSwitchDown, kCardUp, kCardDown, kEndpoint };

class MadeUpNode {
 public:
  MadeUpNode(size_t count, const Card& card) : cards(count, card) {}

  // Writes the tree on first use; `cards` and `xgmi_mbps` must be settled by then.
  const Scratch& root();
  const sysfs::Path& path() { return root().path(); }
  Inventory read() { return read_amd_inventory(built_in_profiles(), path()); }

  void write(int card, const std::string& file, const std::string& text, Port port = kEndpoint);
  void set_link(int card, Port port, const std::string& which, double gigatransfers, int lanes);
  // Both ends of the link below `upper`.
  void train(int card, Port upper, double gigatransfers, int lanes);

  // As a device cgroup does, and as the driver does when it has no DRM node left.
  void hide(int card, int partition = 0);
  void lose(int card, int partition = 0);

  static std::string pci(int card, int partition = 0);

  std::vector<Card> cards;
  // By pair of cards, the lower first. Other pairs of a hive have `usual_xgmi_mbps`.
  std::map<std::pair<int, int>, int> xgmi_mbps;
  int usual_xgmi_mbps = 50000;

 private:
  std::string folder_of(int card, Port port) const;
  int node_number(int card, int partition) const;
  std::string node_folder(int card, int partition) const;
  void write_device(int card);
  void write_kfd_node(int card, int partition);

  Scratch root_;
  bool written_ = false;
};

// "fail 0000:13:00.0" or "warn node" for each flaw.
std::vector<std::string> verdicts(const Audit& audit);

inline std::string fails(int card, int partition = 0) {
  return "fail " + MadeUpNode::pci(card, partition);
}
inline std::string warns(int card) { return "warn " + MadeUpNode::pci(card); }

}  // namespace gpuqual::test
