// Follows which of a job's processes are on which GPU, and what their threads do.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/node/gpu_processes.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/watch/thread_activity.hpp"

namespace gpuqual::watch {

class JobProbe {
 public:
  // The job is `leader` and all that it starts; without one, every process. The first of `gpus` in
  // each device stands for its partitions, since it has the sensors.
  JobProbe(const std::vector<Gpu>& gpus, std::optional<int> leader, MonitorLink& monitor);

  // Never blocks. `now` is in seconds.
  void look(double now);

  // Adds what the last look showed to a sample of that GPU.
  void annotate(Sample& sample) const;

  bool is_in_use(int gpu) const { return devices_.at(gpu).is_in_use; }
  // Those whose threads can be read.
  const std::vector<int>& local_pids(int gpu) const { return devices_.at(gpu).local_pids; }
  // Whether load that is not the job's may have been taken for it.
  bool was_shared(int gpu) const { return devices_.at(gpu).was_shared; }

 private:
  struct Device {
    std::vector<Gpu> partitions;
    std::vector<GpuProcess> listed;
    bool is_asking = false;
    std::optional<double> asked;
    bool was_ever_listed = false;
    bool is_in_use = false;
    bool was_shared = false;
    std::vector<int> local_pids;
    std::map<int, uint64_t> evicted_ms;  // by pid
    std::map<std::string, double> sensors;
  };

  void list_processes(int gpu, Device& device, double now);
  bool belongs_to_job(int pid) const;
  void find_holders(double now);
  void attribute(Device& device, bool job_is_listed, double seconds);
  void add_activity(double now);

  std::optional<int> leader_;
  MonitorLink& monitor_;
  std::map<int, Device> devices_;
  std::map<int, ThreadActivity> threads_;  // by pid
  std::vector<int> holders_;               // the job's processes that have a GPU's file open
  std::optional<double> holders_sought_;
  double looked_ = 0;
};

}  // namespace gpuqual::watch
