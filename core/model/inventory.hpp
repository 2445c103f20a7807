// The GPUs of a node, and the software that drives them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/gpu.hpp"

namespace gpuqual {

// The environment variables that hide GPUs from a runtime.
inline constexpr std::array kGpuMasks = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                         "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

// Among the versions, the name of the source that gives the readings.
constexpr const char* kSensorSourceKey = "sensors";

// A GPU that cannot be used. It keeps its number, so that the others keep theirs.
struct AbsentGpu {
  int index = 0;
  std::string pci;        // empty if it has left the bus, and another GPU has its address now
  bool withheld = false;  // kept from this process on purpose, as opposed to lost
  std::string reason;
  bool is_partition = false;  // of a device whose other partitions are there
  int numbers = 1;            // that it keeps: one for each partition that it should have
  bool is_gone = false;       // from the bus, so that only the node's memory knows of it
  bool is_locked = false;     // the mode of its device file shuts this user out
  bool is_for_guest = false;  // a virtual function, which is no GPU of the host's

  std::string describe() const;
  std::optional<std::string> address() const;
  const FindingKind& finding_kind() const;
};

struct Inventory {
  std::vector<Gpu> gpus;  // in PCI order
  std::vector<AbsentGpu> absent;
  std::vector<Gpu> unsupported;  // Radeons and integrated GPUs, which keep their numbers too
  std::optional<std::string> why_no_gpus;
  bool driver_is_silent = false;  // it did not answer in time, which is then why there are none
  TextMap versions;
  TextMap amdgpu_parameters;

  // Gives each GPU, usable or absent, its rank in PCI order.
  void number_gpus();

  // Whether the node has GPUs, but none of a kind that gpuqual tests.
  bool has_only_unsupported() const {
    return gpus.empty() && absent.empty() && !unsupported.empty();
  }

  // Those that a runtime numbers, in its order. A mask's numbers are ranks in this list.
  std::vector<Gpu> in_runtime_order() const;

  // Of all GPUs, usable or not.
  std::vector<std::string> addresses() const;

  // Whether `name`, a number or PCI address, is that of a GPU that has been lost.
  bool is_lost(const std::string& name) const;

  // By number or PCI address. Throws std::invalid_argument, with the choices, if there is none.
  const Gpu& find(const std::string& name) const;

  // The ROCR_VISIBLE_DEVICES that shows just these GPUs; none if one cannot be named.
  std::optional<std::string> rocr_mask(const std::vector<Gpu>& shown) const;
};

// "GPU 0 at 0000:03:00.0 is a Radeon or an integrated GPU (gfx1030), which ..."
std::string describe_unsupported(const Gpu& gpu);

GPUQUAL_DECLARE_JSON(AbsentGpu);
GPUQUAL_DECLARE_JSON(Inventory);

}  // namespace gpuqual
