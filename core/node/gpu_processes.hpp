// The processes on a GPU, as `info` lists them and a watch follows them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

struct GpuProcess {
  int pid = 0;                      // as the driver knows it, which in a container is the host's
  std::optional<std::string> name;  // none if that is not the number of a process that is seen here
  std::optional<uint64_t> memory_bytes;
  std::optional<int> queues;  // these three are amdgpu's alone
  std::optional<int> copy_queues;
  std::optional<uint64_t> evicted_ms;
  bool is_on_other_gpus = false;
};

// Of an AMD GPU. It neither blocks nor wakes the GPU.
std::vector<GpuProcess> read_amd_processes(const Gpu& gpu, const sysfs::Path& root = "/");

// Whether the process has a GPU driver's device file open.
bool has_gpu_open(int pid, const sysfs::Path& root = "/");

// The name of the process that a driver calls `pid`, if it is the one with that number here.
std::optional<std::string> local_name_of(int pid, const sysfs::Path& root = "/");

// "4711 (python3), 2 queues, 1024 MiB"
std::string describe(const GpuProcess& process);

GPUQUAL_DECLARE_JSON(GpuProcess);

}  // namespace gpuqual
