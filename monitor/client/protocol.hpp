// What can be asked of gpuqual-monitor. Each request names the type of its reply.
#pragma once

#include <variant>

#include "core/model/inventory.hpp"
#include "core/model/telemetry.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/gpu_processes.hpp"
#include "core/node/gpu_users.hpp"
#include "core/node/metrics_table.hpp"
#include "core/node/power/lease.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// One of `read_back` and `problem` is set.
struct PowerChange {
  std::optional<PowerControls> read_back;
  std::string problem;
  bool refused = false;  // by the GPU, which lacks that setting
};

namespace request {

template <class R>
struct WithReply {
  using Reply = R;
};
using WithoutReply = WithReply<std::nullptr_t>;

// Of the node. A monitor keeps the inventory, so that GPUs keep their numbers even if one vanishes.
struct ReadInventory : WithReply<Inventory> {
  Profiles profiles;
};
struct AdoptInventory : WithoutReply {
  Inventory node;
};
struct RecoverPower : WithReply<Recovery> {
  std::string package;
};
// Gives the name of the source of readings, once its library has started.
struct AwaitSensors : WithReply<std::string> {};

// Of one GPU.
struct ReadVersions : WithReply<TextMap> {};
struct ReadSensors : WithReply<Sample> {};
// Like ReadSensors, but while the GPU is to be left quiet it only tells whether that is suspended.
struct WatchSensors : WithReply<Sample> {};
struct SetQuiet : WithoutReply {
  bool quiet = false;
};
struct ReadCounters : WithReply<ErrorCounts> {};
struct ReadOwnerlessVram : WithReply<OwnerlessVram> {};
// Of an NVIDIA GPU. Those of an AMD GPU can be read without the monitor.
struct ListProcesses : WithReply<std::vector<GpuProcess>> {};
struct CountXgmiLinks : WithReply<std::optional<XgmiPorts>> {};
struct ReadControls : WithReply<PowerControls> {};
// Locks the package and saves its settings, which it gives.
struct TakePower : WithReply<PowerControls> {};
struct SetPower : WithReply<PowerChange> {
  PowerSettings wanted;
};
// Restores the settings, if they were taken, and unlocks. Gives what went wrong, if anything did.
struct ReleasePower : WithReply<std::optional<std::string>> {};

// The supervisor answers these two itself, when a check may go on.
struct AwaitRendezvous : WithoutReply {};
struct AwaitEndOfCheck : WithoutReply {};

}  // namespace request

using MonitorRequest =
    std::variant<request::ReadInventory, request::AdoptInventory, request::RecoverPower,
                 request::AwaitSensors, request::ReadVersions, request::ReadSensors,
                 request::WatchSensors, request::SetQuiet, request::ReadCounters,
                 request::ReadOwnerlessVram, request::CountXgmiLinks, request::ReadControls,
                 request::TakePower, request::SetPower, request::ReleasePower,
                 request::AwaitRendezvous, request::AwaitEndOfCheck, request::ListProcesses>;

const char* name_of(const MonitorRequest& request);

// A line on the channel: {"id": 7, "op": "sample", "gpu": 0}. The answer has the same id, and
// either "value" or "error".
struct RequestLine {
  int64_t id = 0;
  std::optional<int> gpu;
  MonitorRequest request;
};

GPUQUAL_DECLARE_JSON(XgmiPorts);
GPUQUAL_DECLARE_JSON(PowerChange);
GPUQUAL_DECLARE_JSON(RequestLine);

}  // namespace gpuqual
