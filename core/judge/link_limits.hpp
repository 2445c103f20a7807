// The rates that a GPU's links must reach. They follow `pcie_gbs` and `xgmi_gbs` of the GPUs given.
#pragma once

#include <vector>

#include "core/judge/limits.hpp"

namespace gpuqual {

enum class Mover { kCopyEngine, kKernel };
enum class Ways { kOne, kBoth };  // kBoth is the sum of the two directions

// For copy engines. None where no rate is known.
std::optional<Limit> host_link_limit(const Gpu& gpu, const Profile& profile,
                                     Ways ways = Ways::kOne);
// The same in a virtual machine, for one way or both.
std::optional<Limit> guest_host_link_limit(const Gpu& gpu, const Profile& profile);

std::optional<Limit> peer_link_limit(const Gpu& from, const Profile& profile, const Gpu& to,
                                     Mover mover, Ways ways);

// For all that `from` sends while every GPU sends to every other. None if some of it crosses PCIe,
// where the share of each depends on the switches.
std::optional<Limit> all_to_all_limit(const Gpu& from, const Profile& profile,
                                      const std::vector<Gpu>& to, Mover mover);

// Of kernels that were queued beforehand, in launches/ms on the GPU's clock. It only warns.
Limit dispatch_limit();
// Of a launch and the wait for it, in us. It only warns, since the host has a part in it.
Limit round_trip_limit();

}  // namespace gpuqual
