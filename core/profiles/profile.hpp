// SKU profiles: what a healthy GPU of each kind should be. The figures are in skus.toml.
#pragma once

#include <optional>
#include <vector>

#include "core/model/gpu.hpp"

namespace gpuqual {

struct Profile {
  std::string sku;
  std::string gfx;
  std::vector<int> device_ids;
  std::vector<int> revisions;  // empty: any
  int dies = 1;                // GPUs in a package as bought
  int xcds = 1;
  int compute_units = 0;
  std::vector<int> memory_gib;  // the sizes that it is sold with
  bool shares_host_memory = false;
  std::optional<double> bandwidth_gbs;
  std::string source;
  std::map<std::string, double> stream_floors;
  std::string floors_source;
  std::vector<int> virtual_function_ids;  // those of `device_ids` that SR-IOV guests see
  bool xgmi_required = false;             // wired on the board, as opposed to an optional bridge

  std::optional<double> peer_floor_one_way;    // also from `floors_source`
  std::optional<double> peer_floor_both_ways;  // for the sum of both

  // What the driver should give. A run takes the driver's own figures, and `gpuqual limits` these.
  int clock_mhz = 0;
  double pcie_gbs = 0;
  std::vector<int> xgmi_gbs;  // between two GPUs, for each number of links that may join them
  bool may_have_xgmi_to_host = false;

  TextMap site_sources;  // the keys that a site has set, such as "stream_floors.copy", and where

  // The part of the whole GPU that `gpu` is: less than 1 for a partition.
  double share_of(const Gpu& gpu) const { return static_cast<double>(gpu.xcds) / xcds; }
};

GPUQUAL_DECLARE_JSON(Profile);

// Those in force: the built-in ones, with a site's changes.
using Profiles = std::vector<Profile>;

const Profiles& built_in_profiles();

// Never by name: drivers disagree on names, and MI250 and MI250X share one. Null if unknown.
const Profile* identify(const Gpu& gpu, const Profiles& profiles);
// Fills in the fields of `gpu` that follow from its SKU.
void apply_profile(Gpu& gpu, const Profiles& profiles);

// What follows from the architecture and the driver's figures, for a GPU that has no profile.
Profile derived_profile(const Gpu& gpu);

// "gfx90a, 104 CUs at 1700 MHz, 64.0 GiB at 1638 GB/s"
std::string describe_derived_profile(const Gpu& gpu);

// The SKU's, or else the derived one.
Profile profile_of(const Gpu& gpu, const Profiles& profiles);

// One GPU of the SKU as the driver should list it, without its peers. The modes count only for a
// SKU that can be partitioned. Throws std::invalid_argument if it has no such compute mode.
Gpu rated_gpu(const Profile& profile, const std::string& compute_mode = "SPX",
              const std::string& memory_mode = "NPS1");

bool is_known_device(uint64_t device_id, const Profiles& profiles);

// How `gpu` differs from its profile; empty if it does not.
std::vector<std::string> differences(const Gpu& gpu, const Profile& profile);

// A node as people name it: [Nx]SKU, N counting packages.
struct NodeName {
  int packages = 1;
  Profile profile;

  // Throws std::invalid_argument, with the choices.
  static NodeName parse(const std::string& text, const Profiles& profiles);

  // How `gpus` differ from this node, if they do.
  std::optional<std::string> mismatch(const std::vector<Gpu>& gpus) const;
};

// "4xmi250", or "2xmi210 and 1xmi100".
std::string describe_packages(const std::vector<Gpu>& gpus);

}  // namespace gpuqual
